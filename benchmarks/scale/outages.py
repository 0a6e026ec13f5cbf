"""30% of model requests fail, and a tool's service goes down midway. No fault may make a label."""

import asyncio
import itertools
import os
import random
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import formatdate
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from urllib.parse import parse_qs, urlsplit

import simulated_model
from aiohttp import web
from programs import catalogue
from simulated_model import BROKEN, DROPPED, break_off, completion, error, tool_call

import misstep

from . import shop_team
from .server import Json, serving

_FAILING = 0.3
_CALL_SECONDS = 2
_FAULTS = {"429": 5, "500": 5, "503": 4, DROPPED: 5, BROKEN: 5, "error in a 200": 4}
_FAULTS |= {"hung": 1, "filtered": 1}


def run(quick: bool) -> Iterator[str]:
    wanted = 12 if quick else 150
    with TemporaryDirectory() as folder, _price_service() as down:
        out, log = Path(folder, "run"), Path(folder, "faults")
        generate = partial(
            misstep.generate,
            f"{shop_team.__file__}:solve",
            tasks=simulated_model.tasks(wanted),
            out=out,
            traces=wanted,
            injector="rules",
            run_tools="all",
            concurrency=4 if quick else 24,
            call_timeout=_CALL_SECONDS,
        )

        def go_down_midway(summary: misstep.Summary) -> None:
            if summary.traces >= wanted // 2:
                down.set()

        with serving(fault=partial(_fail, log)) as server:
            try:
                stop = generate(on_progress=go_down_midway).shortfall
            except misstep.MisstepError as raised:
                stop = str(raised)
            made = sum(1 for _ in misstep.load(out).traces())
            yield f"With the tool's service down: {made} of {wanted} traces. {stop or ''}"
            down.clear()
            summary = generate()
            verifies = misstep.verify(out).ok
            faults = Counter(log.read_text().splitlines())
            requests = faults.total() + len(server.calls())
        yield f"With it back, the same command: {summary.traces} of {wanted} traces."
        kinds = ", ".join(f"{count} {kind}" for kind, count in faults.most_common())
        yield f"{faults.total() / requests:.0%} of {requests:,} model requests failed: {kinds}."
        run_folder = misstep.load(out)
        lost = Counter(
            "the tool" if "service" in attempt.detail or "tool" in attempt.detail else "the model"
            for attempt in run_folder.attempts()
            if attempt.outcome == misstep.Outcome.OUTAGE
        )
        yield f"Attempts lost to the tool: {lost['the tool']}, to the model: {lost['the model']}."
        spoiled = sum(
            asyncio.run(_without_faults(trace)) != trace.transcript.answer
            for trace in run_folder.traces()
        )
        yield f"Traces that end otherwise with the same action and no fault: {spoiled} (goal: 0)."
        yield f"The dataset verifies: {verifies}."


async def _without_faults(trace: misstep.Trace) -> str | None:
    """The planted truth: the simulated model never slips, so the wrong action fixes the answer."""
    steps, action = itertools.count(), trace.transcript.steps[trace.label.step].action

    async def complete(request: Json) -> Json:
        if next(steps) != trace.label.step:
            return dict(simulated_model.reply(request))
        calls = [
            tool_call(call.name) | {"function": {"name": call.name, "arguments": call.arguments}}
            for call in action.tool_calls
        ]
        return dict(completion(action.text, calls))

    async def price(item: str) -> str:
        return catalogue.price(item)

    try:
        return await shop_team.team(trace.task.question, complete, price)
    except (TypeError, ValueError):
        # A malformed call crashes the program, which then has no answer.
        return None


async def _fail(log: Path, http: web.Request) -> web.StreamResponse | None:
    if random.random() >= _FAILING:
        return None
    [kind] = random.choices(list(_FAULTS), list(_FAULTS.values()))
    with log.open("a") as file:
        print(kind, file=file)
    if kind == "hung":
        await asyncio.sleep(2 * _CALL_SECONDS)
    if kind in (DROPPED, BROKEN, "hung"):
        return await break_off(http, kind)
    if kind == "filtered":
        return web.json_response(completion("", finish_reason="content_filter"))
    headers = {
        "429": {"retry-after-ms": "200"},
        "503": {"retry-after": formatdate(time.time() + 1, usegmt=True)},
    }
    status = int(kind) if kind.isdigit() else 200
    return web.json_response(error("Try again."), status=status, headers=headers.get(kind))


@contextmanager
def _price_service() -> Iterator[threading.Event]:
    """While the event is set, it answers with a 503 or hangs up."""
    down = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if not down.is_set():
                self.send_response(200)
                self.end_headers()
                [item] = parse_qs(urlsplit(self.path).query, keep_blank_values=True)["item"]
                self.wfile.write(catalogue.price(item).encode())
            elif random.random() < 0.5:
                self.send_error(503)

        def log_message(self, *_: object) -> None:
            pass

    class Service(ThreadingHTTPServer):
        request_queue_size = 256

    with Service(("127.0.0.1", 0), Handler) as service:
        threading.Thread(target=service.serve_forever, daemon=True).start()
        with patch.dict(os.environ, PRICE_SERVICE=f"http://127.0.0.1:{service.server_port}"):
            yield down
        service.shutdown()
