"""Modes and writers of the user's own."""

import json

import pytest
from commands import misstep as command
from shapes import PROGRAMS
from simulated_model import completion, error, tasks
from simulated_writer import is_exam, part_in, record_in

import misstep
from misstep.injector import by_hand
from misstep.injector.candidates import site_at
from misstep.injector.writers.by_function import FunctionWriter
from misstep.injector.writers.by_model import ModelWriter
from misstep.injector.writers.choosing import adopt_modes
from misstep.replay.functions import source_of

QUICK = f"{PROGRAMS}/quick.py:solve"
MODES = """\
modes:
  - code: X.1
    name: Dollars for cents
    description: The agent takes cents for dollars.
    boundary: Any other slip in a sum is R.3.
    guidance: Multiply the total by 100.
    needs: [number]
"""
WRITER = """\
import re

def write(situation, mode):
    if situation.turn.agent and situation.step == 1:
        return re.sub(r"\\d+", r"\\g<0>00", situation.turn.action.text)
"""


def read(tmp_path, content):
    path = tmp_path / "modes.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return misstep.modes(path)[18:]


def test_a_users_mode_and_writer_make_traces_that_explain_themselves(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "modes.yaml").write_text(MODES)
    (tmp_path / "writer.py").write_text(WRITER)
    run = {"tasks": tasks(3), "out": "run", "traces": 2}
    with pytest.raises(misstep.MisstepError, match="--modes"):
        misstep.generate(QUICK, **run, injector="writer.py:write")
    summary = misstep.generate(QUICK, **run, injector="writer.py:write", mode_file="modes.yaml")
    assert summary.modes == {"X.1": 2}
    assert not any(map(part_in, model.requests))

    # The folder remembers both.
    (tmp_path / "modes.yaml").write_text(MODES.replace("takes cents", "takes pence"))
    assert misstep.generate(QUICK, **{**run, "traces": 3}).modes == {"X.1": 3}
    with pytest.raises(misstep.MisstepError, match="another name or description"):
        misstep.generate(QUICK, **run, mode_file="modes.yaml")

    with pytest.raises(misstep.MisstepError, match=r"was given for X\.1"):
        misstep.generate(QUICK, **run, modes="A.2")

    trace = misstep.Trace.model_validate_json((tmp_path / "run/traces.jsonl").open().readline())
    assert (trace.writer, trace.mode.description) == (
        "function/write",
        "The agent takes cents for dollars.",
    )
    assert trace.transcript.answer == f"{trace.task.answer}00"
    assert "X.1 Dollars for cents" in command("show", "run", trace.id).stdout
    misstep.export("run", to="out")
    assert json.loads((tmp_path / "out/1.json").read_text())["mistake_mode_name"] == trace.mode.name


def test_the_model_writer_designs_and_checks_a_users_mode(bench, tmp_path, monkeypatch):
    settings = bench.lab.settings.model_copy(update={"user_modes": read(tmp_path, MODES)})
    monkeypatch.setattr(bench.lab, "settings", settings)
    seed = bench.seed("langgraph_shapes.py:named_agent")

    def fault(request):
        answer = None
        if part_in(request) == "designer" and "Multiply the total by 100" in record_in(request)[1]:
            flaw = 'Put "9100" in place of "91".'
            answer = {"thinking": "", "fits": True, "flaw": flaw, "wrong_outcome": "9100"}
        elif part_in(request) == "checker" and not is_exam(request):
            is_listed = "X.1 (Dollars for cents)" in request["messages"][0]["content"]
            answer = {"difference": "", "mode": "X.1" if is_listed else "R.3", "staged": False}
        return answer and (200, completion(json.dumps(answer)))

    bench.model.fault = fault
    site = site_at(bench.lab, seed.id, 1)
    attempt = bench.wait(by_hand.with_writer(ModelWriter(bench.lab, None), site, "X.1", None))
    assert (attempt.outcome, bench.tape(attempt).answer) == ("kept", "9100")


async def slowly(situation, mode):
    return 'price({"item": "plum"})'


@pytest.mark.parametrize(
    ("function", "outcome", "detail"),
    [
        (slowly, "kept", ""),
        (lambda situation, mode: None, "unfit", ""),
        (lambda situation, mode: situation.turn.action, "unchanged", "original"),
        (lambda situation, mode: 'price({"item": 5})', "invalid", "schema"),
        (lambda situation, mode: "price(plum)", "unwritten", "as JSON"),
        (lambda situation, mode: 5, "unwritten", "returned int"),
        (lambda situation, mode: 1 / 0, "unwritten", "ZeroDivisionError"),
    ],
)
def test_what_a_function_writes_is_filtered_like_any_action(bench, function, outcome, detail):
    site = site_at(bench.lab, bench.seed("langgraph_shapes.py:named_agent").id, 0)
    writer = FunctionWriter(bench.lab, function, source_of(function))
    attempt = bench.wait(by_hand.with_writer(writer, site, "A.1", None))
    assert (attempt.outcome, detail in attempt.detail) == (outcome, True), attempt.detail


@pytest.mark.parametrize(
    "saved",
    [
        MODES.replace("\n", "\r\n").encode("utf-8-sig"),
        MODES.encode("utf-16"),
        MODES.replace("  ", "\xa0\xa0").replace(": ", ":\xa0"),
        MODES.replace("modes:\n", ""),
        MODES.replace("code: X.1", "Code: x.1 ").replace("[number]", "number"),
        MODES.replace("description: The agent", "description: >\n      The agent\n     "),
        MODES + "    example:\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_modes(tmp_path, saved):
    assert read(tmp_path, saved) == read(tmp_path, MODES)


def test_a_mode_joins_the_family_of_its_prefix(tmp_path):
    assert read(tmp_path, MODES)[0].family == "Custom"
    assert read(tmp_path, MODES.replace("X.1", "R.5"))[0].family == "Reasoning"
    assert read(tmp_path, "families:\n  X: Money\n" + MODES)[0].family == "Money"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "lists no modes"),
        (MODES.replace("X.1", "R.3"), "code or the name of R.3"),
        (MODES + MODES.replace("modes:\n", ""), "mode 2 has the code or the name of X.1"),
        (MODES.replace("X.1", "mixup"), "such as X.1"),
        (MODES.replace("description", "descripton"), "`descripton` is not a key"),
        (MODES.replace("    name: Dollars for cents\n", ""), "`name` is missing"),
        (MODES.replace("number", "numbers"), "`needs` is wrong: Input should be 'image'"),
        (MODES.replace("  - code", "\t- code"), "line 2 is not valid YAML"),
        (MODES.replace("Dollars for", "Dollars: for"), "line 3 is not valid YAML"),
        (MODES + "    name: Again\n", "line 8 gives `name` a second time"),
        (MODES + "example: Lost.\n", "`example` is not a key here"),
        (MODES.replace("cents", "c\u00e9nts").encode("cp1252"), "not UTF-8"),
        (MODES + "#" * 200_000, "at most 200,000 bytes"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(misstep.MisstepError, match=r"modes\.yaml") as refusal:
        read(tmp_path, content)
    assert cause in str(refusal.value)


def test_an_action_written_for_a_mode_is_not_used_once_the_mode_is_redefined(
    bench, tmp_path, monkeypatch
):
    monkeypatch.setattr(bench.lab, "settings", bench.lab.settings)
    adopt_modes(bench.lab, read(tmp_path, MODES))
    site = site_at(bench.lab, bench.seed("autogen_shapes.py:round_robin").id, 1)
    answers = ["One pear costs 1300 cents.", None]

    def function(situation, mode):
        return answers.pop(0)

    def write():
        writer = FunctionWriter(bench.lab, function, source_of(function))
        return bench.wait(by_hand.with_writer(writer, site, "X.1", None))

    bench.model.fault = lambda request: (503, error("Down."), {"Retry-After": "0"})
    assert write().outcome == "outage"
    bench.model.fault = None
    adopt_modes(bench.lab, read(tmp_path, MODES.replace("Dollars for cents", "Rude tone")))
    assert write().outcome == "unfit"
