"""A fork at step 40 of 50: by Misstep, from LangGraph's checkpoints, and by another package."""

import asyncio
import importlib
import importlib.util
import itertools
import random
import re
import sqlite3
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, closing, contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, TypedDict

import simulated_model

import misstep
from misstep.data.store import open_store
from misstep.injector import by_hand
from misstep.injector.lab import open_lab
from misstep.injector.options import choose

from .server import Json, Server, serving

AT = 40
QUESTION = "Start at 0. Now add 10."
RIGHT = sum(range(10, 60))
RIVAL = "trajectory-causal-attribution"
Fork = Callable[[str], str]
"""Takes the reply to put at the step, and gives the run's answer."""


def run(quick: bool) -> Iterator[str]:
    forks = 2 if quick else 10
    yield f"One LangGraph program, forked at step {AT} of 50 (from 0). The model answers at once."
    yield f"A fork's time is the median of {forks}, and its bytes are the mean."
    with serving(reply=_reply) as server, TemporaryDirectory() as folder:
        # It reads the server's address on import.
        program = importlib.import_module(f"{__package__}.long_program")
        graph = f"LangGraph {version('langgraph')}, SqliteSaver"
        arms = {
            "Misstep, workers running, as in generate": partial(_misstep, warm=True),
            "Misstep, inject with its start-up": partial(_misstep, warm=False),
            graph: partial(_langgraph, delta=False),
            f"{graph} and DeltaChannel": partial(_langgraph, delta=True),
        }
        if importlib.util.find_spec("agent_replay"):
            arms[f"{RIVAL} {version(RIVAL)}"] = _rival
        else:
            yield f"{RIVAL} is not installed, so it is left out. It is in the `benchmarks` extra."
        for place, (name, arm) in enumerate(arms.items()):
            database = Path(folder, str(place), "run.db")
            count = min(forks, 3) if "start-up" in name else forks
            with arm(program, database) as fork:
                yield f"{name}: {_measure(fork, count, server, database)}"
    yield "Bytes are each tool's SQLite pages. Misstep also writes its dataset as JSONL."
    yield "Misstep ran as --protocol published, since the others do not certify a fork."


def _measure(fork: Fork, count: int, server: Server, database: Path) -> str:
    calls, recorded, times = len(server.calls()), _bytes(database), []
    for error in range(1, count + 1):
        began = time.perf_counter()
        answer = fork(_words(sum(range(10, 11 + AT)) + error))
        times.append(time.perf_counter() - began)
        assert answer == str(RIGHT + error), f"The fork ended in {answer}."
    return (
        f"{(len(server.calls()) - calls) / count:g} live calls, "
        f"{statistics.median(times) * 1000:,.0f} ms and "
        f"{(_bytes(database) - recorded) / count:,.0f} bytes a fork; "
        f"{recorded:,} bytes for the first run"
    )


@contextmanager
def _misstep(program: Any, database: Path, warm: bool) -> Iterator[Fork]:
    folder, options = database.parent, {"protocol": "published"}
    task = {"id": "sum", "question": QUESTION, "answer": str(RIGHT)}
    misstep.record(program.solve, tasks=[task], out=folder)

    def inject(reply: str) -> str:
        made = misstep.inject(folder, "sum", step=AT, mode="R.3", action=reply, **options)
        return str(made.transcript.answer)

    if not warm:
        yield inject
        return

    async def fork(reply: str) -> str:
        site = await by_hand.find_site(lab, "sum", AT)
        attempt = await by_hand.with_action(lab, site, "R.3", reply, None)
        return str(store.tape(attempt.id).answer)

    with open_store(folder, write=True) as store, asyncio.Runner() as runner:
        choices, stack = choose(None, options, store.settings()), AsyncExitStack()
        lab = runner.run(stack.enter_async_context(open_lab(store, choices, options)))
        try:
            yield lambda reply: runner.run(fork(reply))
        finally:
            runner.run(stack.aclose())


@contextmanager
def _langgraph(program: Any, database: Path, delta: bool) -> Iterator[Fork]:
    from langgraph.channels import DeltaChannel
    from langgraph.checkpoint.sqlite import SqliteSaver

    def extend(messages: list[str], writes: list[list[str]]) -> list[str]:
        return [*messages, *itertools.chain(*writes)]

    class Deltas(TypedDict):
        messages: Annotated[list[str], DeltaChannel(extend)]

    def fork(reply: str) -> str:
        update = {"messages": program.turn(AT, reply)}
        return str(program.total(graph.invoke(None, graph.update_state(before, update, "adder"))))

    database.parent.mkdir()
    with SqliteSaver.from_conn_string(str(database)) as saver:
        graph = program.build(state=Deltas if delta else program.State, checkpointer=saver)
        thread = {"configurable": {"thread_id": "sum"}}
        graph.invoke(program.opening(QUESTION), thread)
        before = next(graph.get_state_history(thread, filter={"step": AT})).config
        yield fork


@contextmanager
def _rival(program: Any, database: Path) -> Iterator[Fork]:
    import agent_replay
    from agent_replay import instrument

    graph = program.build(instrument.llm(program.ask))
    numbers = itertools.count()

    def agent(question: str) -> str:
        return str(program.total(graph.invoke(program.opening(question))))

    def fork(reply: str) -> str:
        name = f"fork-{next(numbers)}"
        made = agent_replay.fork(agent, seed, AT, do=reply, session_id=name, pass_context=False)
        store.save_trajectory(made)
        return str(made.result)

    database.parent.mkdir()
    with agent_replay.CheckpointStore(str(database)) as store:
        # `instrument.record_agent` would import every SDK, and litellm then fetches its prices.
        task = {"question": QUESTION}
        seed = agent_replay.record(agent, task, session_id="seed", pass_context=False)
        store.save_trajectory(seed)
        yield fork


def _bytes(database: Path) -> int:
    used = "select (page_count - freelist_count) * page_size"
    with closing(sqlite3.connect(database)) as db:
        tables = "pragma_page_count, pragma_freelist_count, pragma_page_size"
        return int(db.execute(f"{used} from {tables}").fetchone()[0])


def _words(total: int) -> str:
    """About 300 characters, which differ from step to step as a real model's do."""
    working = " ".join(random.Random(total).choices(list(simulated_model.PRICES), k=40))
    return f"I went through {working}. The total is {total}."


def _reply(request: Json) -> Json:
    so_far, more = re.findall(r"\d+", " ".join(m["content"] for m in request["messages"][-2:]))
    return simulated_model.completion(_words(int(so_far) + int(more)))
