"""Takes a program's model calls off its HTTP clients. Other traffic passes."""

import asyncio
import json
from types import ModuleType
from typing import Any

import wrapt

from misstep.data.errors import MisstepError
from misstep.models.passthrough import Passthrough
from misstep.models.replies import Reply, no_reply
from misstep.replay import scope, strays, traffic, wires
from misstep.replay.run import ModelCall, Run
from misstep.replay.waiting import Halted, Waiter, await_on, wait

_CONNECTION_HEADERS = (
    "content-length",
    "transfer-encoding",
    "accept-encoding",
    "connection",
    "host",
)
_STOCK_POOLS = ("ConnectionPool", "AsyncConnectionPool")


def install(passthrough: Passthrough) -> None:
    def patch_httpx(httpx: ModuleType) -> None:
        def transport_for_url(wrapped: Any, _client: Any, args: Any, kwargs: Any) -> Any:
            return _Transport(httpx, wrapped(*args, **kwargs), passthrough)

        # Wrapping the choice of transport covers custom and mounted transports too.
        for client in (httpx.Client, httpx.AsyncClient):
            wrapt.wrap_function_wrapper(client, "_transport_for_url", transport_for_url)

    for name in ("httpx", "httpx2"):
        wrapt.register_post_import_hook(patch_httpx, name)
    traffic.install()


class _Transport:
    def __init__(self, httpx: ModuleType, inner: Any, passthrough: Passthrough) -> None:
        self._httpx = httpx
        self._inner = inner
        self._passthrough = passthrough

    def handle_request(self, request: Any) -> Any:
        try:
            if not (found := self._model_call(request, Waiter.sync())):
                with traffic.watching() as seen:
                    return seen(self._inner.handle_request(request))
            run, call = found
            return self._response(*wait(run.answer(call), run.engine))
        except (MisstepError, Halted) as stop:
            return self._error(stop)

    async def handle_async_request(self, request: Any) -> Any:
        try:
            if not (found := self._model_call(request, Waiter.task())):
                with traffic.watching() as seen:
                    return seen(await self._inner.handle_async_request(request))
            run, call = found
            return self._response(*await await_on(run.answer(call), run.engine))
        except (MisstepError, Halted) as stop:
            return self._error(stop)

    def _model_call(self, request: Any, waiter: Waiter) -> tuple[Run, ModelCall] | None:
        here = scope.current()
        if request.method != "POST" or here.free:
            return None
        body = getattr(request, "_content", b"")
        codec = wires.codec_for(request.url.path)
        if not codec:
            if api := wires.model_api(request.url.path, body):
                raise strays.refuse_unrecordable(api)
            return None
        if not here.run or strays.in_forked_process():
            raise strays.refuse_stray_call()
        headers = {k: v for k, v in request.headers.items() if k not in _CONNECTION_HEADERS}

        async def send(content: bytes) -> Reply:
            with scope.using(scope.Scope(free=True)):
                return await self._send(request, headers, content, waiter)

        return here.run, ModelCall(here, waiter, codec, headers, body, send)

    async def _send(self, request: Any, headers: dict[str, str], body: bytes, by: Waiter) -> Reply:
        stock = type(self._inner) in (self._httpx.HTTPTransport, self._httpx.AsyncHTTPTransport)
        pool = self._inner._pool if stock else None
        if pool and type(pool).__name__ in _STOCK_POOLS and not pool._uds:
            return await self._passthrough.post(str(request.url), headers, body, pool._ssl_context)

        # Only the program's own transport knows its proxy, socket or signing.
        outgoing = self._httpx.Request("POST", request.url, headers=headers, content=body)

        def send_sync() -> Any:
            response = self._inner.handle_request(outgoing)
            response.read()
            return response

        async def send_async() -> Any:
            with scope.using(scope.Scope(free=True)):
                response = await self._inner.handle_async_request(outgoing)
                await response.aread()
            return response

        try:
            sending = await_on(send_async(), by.loop) if by.loop else asyncio.to_thread(send_sync)
            response = await sending
        except Exception as error:
            return no_reply(error)
        return Reply(response.status_code, response.text, response.headers.get("retry-after"))

    def _response(self, content_type: str, body: str, status: int = 200) -> Any:
        headers = {"content-type": content_type, "x-should-retry": "false"}
        return self._httpx.Response(status, headers=headers, content=body.encode())

    def _error(self, reason: Exception) -> Any:
        # An SDK would retry an exception or a 5xx, with pauses.
        body = json.dumps({"error": {"message": str(reason), "type": "misstep"}})
        return self._response("application/json", body, status=400)
