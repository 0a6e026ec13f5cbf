"""A program that writes its total down, and the ways in which users give it a place for that."""

import asyncio
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, contextmanager
from contextvars import ContextVar
from pathlib import Path
from unittest import mock

import anyio
import quick

OWN = ContextVar("OWN", default=None)
SHARED = {}


def solve(question, task):
    total = quick.solve(question)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(write, total, task).result()
    return "Done." if task.get("silent") else total


def write(total, task):
    if "file" in task:
        Path(task["file"]).write_text(json.dumps({"total": total}))
    else:
        (SHARED if OWN.get() is None else OWN.get())["total"] = total


@contextmanager
def own():
    token = OWN.set({})
    yield OWN.get()
    OWN.reset(token)


async def own_async(task):
    await asyncio.sleep(0)
    OWN.set({"asked": task.question})
    yield OWN.get


def shared_global():
    SHARED.clear()
    yield SHARED


def patched_global():
    with mock.patch(f"{__name__}.SHARED", {}):
        yield lambda: SHARED


def shared_file(task):
    path = Path(task["file"])
    path.write_text("{}")
    yield lambda: json.loads(path.read_text())


def file_removed_afterwards(task):
    path = Path(task.file)
    yield lambda: path.exists() and path.read_text()
    path.unlink(missing_ok=True)


def untouched():
    yield {}


def fragile(task):
    """Fails in the part that a file names."""
    broken = Path(task.switch).read_text()
    if broken == "set-up":
        raise SystemExit("no disk")
    with own() as state:
        yield state
    if broken == "tear-down":
        raise OSError("no disk")


def no_manager():
    return {}


def in_memory():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table sales (total)")
        yield database


@asynccontextmanager
async def in_a_task_group():
    async with anyio.create_task_group():
        with contextmanager(in_memory)() as database:
            yield database
