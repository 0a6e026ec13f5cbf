"""Sends a live call where the program sent it, with the program's own headers."""

import ssl

import aiohttp

from misstep.models.replies import TIMEOUT_SECONDS, Reply, no_reply, retry_after


class Passthrough:
    """One connection pool for all runs in a worker, whatever threads and loops they use."""

    def __init__(self) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS, sock_connect=30),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def post(
        self, url: str, headers: dict[str, str], body: bytes, tls: ssl.SSLContext
    ) -> Reply:
        try:
            async with self._session.post(
                url,
                headers=headers,
                data=body,
                ssl=tls if url.startswith("https:") else True,
                allow_redirects=True,
            ) as response:
                text = await response.text("utf-8", errors="replace")
                return Reply(response.status, text, retry_after(response.headers))
        except (aiohttp.ClientError, TimeoutError) as error:
            return no_reply(error)
