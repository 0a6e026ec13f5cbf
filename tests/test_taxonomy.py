import re
from collections import Counter
from pathlib import Path

import pytest

from misstep.taxonomy import load


def test_eighteen_distinct_modes_fall_in_the_papers_six_families():
    taxonomy = load()
    assert len(set(taxonomy.codes)) == len({mode.name for mode in taxonomy.modes}) == 18
    assert Counter(mode.family for mode in taxonomy.modes) == {
        "Perception": 2,
        "Reasoning": 4,
        "Planning": 2,
        "Action": 5,
        "Verification": 2,
        "Coordination": 3,
    }


def test_action_codes_follow_the_paper_and_not_its_release():
    assert load().mode("a.4").name == "Premature termination"


def test_each_boundary_names_other_modes_that_exist():
    for mode in load().modes:
        neighbours = set(re.findall(r"[A-Z]+\.\d", mode.boundary))
        assert neighbours
        assert neighbours <= set(load().codes) - {mode.code}


def test_select_takes_codes_and_families_in_any_case_without_repeats():
    chosen = load().select(["c.2", "R.3", " C", "pl"])
    assert chosen == ("R.3", "PL.1", "PL.2", "C.1", "C.2", "C.3")


def test_perception_does_not_select_planning():
    assert load().select(["P"]) == ("P.1", "P.2")


@pytest.mark.parametrize("name", ["R.9", "X", "", "R."])
def test_an_unknown_name_is_answered_with_the_valid_ones(name):
    with pytest.raises(ValueError, match=r"P\.1, P\.2.*C\.3"):
        load().select([name])
    with pytest.raises(ValueError, match=r"P\.1, P\.2.*C\.3"):
        load().mode(name)


def test_the_manual_lists_each_mode_as_the_data_file_has_it():
    manual = (Path(__file__).parents[1] / "docs" / "modes.md").read_text(encoding="utf-8")
    table = manual.partition("## Where a mode")[0]
    assert re.findall(r"^\| [A-Z]+\.\d .*", table, re.MULTILINE) == [
        f"| {mode.code} | {mode.name} | {mode.family} | {mode.description} | {mode.boundary} |"
        for mode in load().modes
    ]
