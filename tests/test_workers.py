"""How workers start, and that a program which breaks one costs only its own attempt."""

import asyncio
import json
import os
import signal
import sys
from dataclasses import replace

import pytest
from bench import open_bench
from conftest import point_at
from simulated_model import SimulatedModel

from misstep.data.records import Task
from misstep.replay.functions import locate
from misstep.replay.jobs import Job, Setup
from misstep.replay.processes.child import Nursery
from misstep.replay.processes.process import Process


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


@pytest.fixture(scope="module")
def own_bench(tmp_path_factory):
    """The other tests' workers would have to import the frameworks again."""
    with SimulatedModel() as served, pytest.MonkeyPatch.context() as monkeypatch:
        point_at(served, monkeypatch)
        with open_bench(tmp_path_factory.mktemp("bench"), served) as opened:
            yield opened


@pytest.fixture
def run(own_bench, tmp_path):
    def run(then, alone=False, **changes):
        task = own_bench.task("troubles:solve", then=then, sign=str(tmp_path / "sign"))
        job = own_bench.lab.job(own_bench.lab.ledger.begin(task.id))
        return own_bench.lab.run(replace(job, **changes), alone=alone)

    own_bench.reset()
    return run


@pytest.mark.parametrize(
    ("trouble", "timeout", "outcome"), [("segfaults", 60, "outage"), ("blocks", 2, "timeout")]
)
def test_a_neighbour_runs_again_on_its_paid_replies(
    own_bench, run, tmp_path, trouble, timeout, outcome
):
    async def once_it_waits():
        await until((tmp_path / "sign").exists)
        return await run(trouble, timeout=timeout)

    innocent, guilty = own_bench.together([run("waits"), once_it_waits()])
    assert (innocent.halt, innocent.right) == (None, True)
    assert guilty.halt.outcome == outcome
    assert len(own_bench.model.requests) == 3, "two of the neighbour's, and one of the culprit's"


def test_a_neighbour_does_not_wait_for_the_timeout_of_a_run_that_spins(own_bench, run, tmp_path):
    async def beside_a_spinner():
        innocent = asyncio.create_task(run("waits", patience=0.3))
        await until((tmp_path / "sign").exists)
        guilty = asyncio.create_task(run("spins"))
        try:
            return await asyncio.wait_for(innocent, 60)
        finally:
            guilty.cancel()
            await asyncio.wait([guilty])
            await own_bench.lab.workers.close()

    assert own_bench.wait(beside_a_spinner()).right


@pytest.mark.parametrize("trouble", ["leaks_a_task", "leaks_a_thread"])
def test_what_runs_leak_does_not_pile_up(own_bench, run, tmp_path, trouble):
    own_bench.wait(own_bench.lab.workers.close())
    assert all(own_bench.wait(run(trouble)).right for _ in range(34))
    assert (tmp_path / "sign").read_text() == "2"


def test_a_worker_that_died_while_idle_costs_nothing(own_bench, run, tmp_path):
    own_bench.wait(run("says_where", alone=True))
    os.kill(int((tmp_path / "sign").read_text()), signal.SIGKILL)
    own_bench.wait(until(lambda: any(each.spoiled for each in own_bench.lab.workers._lone)))
    assert own_bench.wait(run("says_where", alone=True)).right


LIBRARY = "import os\nPID, SETTING = os.getpid(), os.environ.get('SETTING')\n"
PROGRAM = """
import json, os
import early, numpy.random
from helpers import late, HELPERS_PID
PID = os.getpid()

def solve(question):
    pids = {"early": early.PID, "late": late.PID, "helpers": HELPERS_PID, "program": PID}
    elsewhere = [name for name, pid in pids.items() if pid != os.getpid()]
    return json.dumps([elsewhere, late.SETTING, hash("a"), numpy.random.random()])
"""
HELPERS = "import os\nos.environ['SETTING'] = 'set'\nimport late\nHELPERS_PID = os.getpid()\n"


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere each worker starts afresh.")
@pytest.mark.parametrize(
    ("on_import", "imported_once"),
    [
        ("", ["early"]),
        ("log = open(__file__)", []),
        ("import threading; threading.Thread(target=threading.Event().wait).start()", []),
    ],
    ids=["plain", "a file", "a thread"],
)
def test_workers_share_the_import_of_libraries_where_that_changes_nothing(
    tmp_path, on_import, imported_once
):
    site = tmp_path / "site-packages"
    site.mkdir()
    (site / "early.py").write_text(LIBRARY + on_import)
    (site / "late.py").write_text(LIBRARY)
    (tmp_path / "helpers.py").write_text(HELPERS)
    (tmp_path / "program.py").write_text(PROGRAM)
    program = locate(f"{tmp_path}/program.py:solve", "program")
    grade = locate("misstep.grading:assess", "grader")
    setup = Setup(program, grade, "exact", [str(site), *sys.path], False, False)
    job = Job("attempt", Task(id="task", question="Where?"), tmp_path, grade=False)

    async def answers():
        nursery = Nursery(setup, {**os.environ, "PYTHONHASHSEED": "7"})
        workers = [Process(setup, nursery.start(), None) for _ in range(2)]
        try:
            return [json.loads((await worker.run(job)).tape.answer) for worker in workers]
        finally:
            await nursery.close()
            await asyncio.gather(*(worker.close() for worker in workers))

    (*one, chance), (*other, other_chance) = asyncio.run(answers())
    assert one == other
    assert one[:2] == [imported_once, "set"]
    assert chance != other_chance
