"""Watches a run's other HTTP traffic: for model calls in it, and for services that are down."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from misstep.data.attempts import Outcome
from misstep.replay import scope, strays
from misstep.replay.codecs import wires
from misstep.replay.faults import is_outage, reports_outage
from misstep.replay.hooks import hook
from misstep.replay.jobs import Halt


def install() -> None:
    hook("aiohttp.client", "ClientSession._request", _aiohttp_request)
    hook("http.client", "HTTPConnection.putrequest", _put_request)
    hook("urllib.request", "AbstractHTTPHandler.do_open", _watched)
    hook("urllib3.connectionpool", "HTTPConnectionPool.urlopen", _watched)


@contextmanager
def watching() -> Iterator[Callable[[Any], Any]]:
    """Tools often turn a failed request into text, so only the request itself shows an outage."""
    run = scope.current().run

    def report(what: str) -> None:
        if run:
            run.trouble = Halt(Outcome.OUTAGE, f"A service that the program called failed: {what}.")

    def seen(response: Any) -> Any:
        if status := reports_outage(response):
            report(f"HTTP {status}")
        return response

    try:
        yield seen
    except Exception as error:
        if is_outage(error):
            report(type(error).__name__)
        raise


def _watched(wrapped: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    with watching() as seen:
        return seen(wrapped(*args, **kwargs))


async def _aiohttp_request(wrapped: Any, _session: Any, args: Any, kwargs: Any) -> Any:
    _refuse_model_call(args[0], args[1], "aiohttp")
    with watching() as seen:
        return seen(await wrapped(*args, **kwargs))


def _put_request(wrapped: Any, _connection: Any, args: Any, kwargs: Any) -> Any:
    _refuse_model_call(args[0], args[1], "requests or urllib")
    return wrapped(*args, **kwargs)


def _refuse_model_call(verb: str, url: object, client: str) -> None:
    api = None if scope.current().free else wires.model_api(verb, urlsplit(str(url)).path)
    if api and api is not wires.EMBEDDINGS:
        raise strays.refuse_api(api.name, client)
