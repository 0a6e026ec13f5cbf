"""The rule writers over real messages."""

import json
import re

from public_data import gsm8k, needs_public_data, whowhen

from misstep.injector.rules import MODES, propose

pytestmark = needs_public_data


def wrong_sums(text):
    """Counted without the writers' own parser, over sums of two whole numbers."""
    plain = re.sub(r"[$,]", "", text)
    sums = re.findall(r"[a-z] (\d+) ?([-+*]) ?(\d+) ?= ?(\d+)(?= [a-z]{2}|\.?$)", plain, re.M)
    results = [
        ({"+": int(a) + int(b), "-": int(a) - int(b), "*": int(a) * int(b)}[op], int(c))
        for a, op, b, c in sums
    ]
    return sum(true != stated for true, stated in results)


def test_a_solution_gets_one_wrong_sum_from_r3_and_none_from_r1():
    slipped = 0
    for step in gsm8k(60):
        before = wrong_sums(step.turn.action.text)
        added = [wrong_sums(wrong.action.text) - before for wrong in propose(step, "R.3")]
        assert set(added) <= {0, 1}
        slipped += 1 in added
        assert all(wrong_sums(wrong.action.text) <= before for wrong in propose(step, "R.1"))
    assert slipped >= 20


def test_real_agent_messages_yield_changed_actions_whose_json_still_parses():
    covered = set()
    for step in whowhen(count=8, depth=6):
        for mode in MODES:
            for wrong in propose(step, mode):
                covered.add(mode)
                assert not wrong.action.same_as(step.turn.action)
                if step.turn.action.text.startswith("{"):
                    assert json.loads(wrong.action.text).keys() >= {"next_speaker"}
    assert covered >= {"R.1", "A.1", "A.4", "C.1"}
