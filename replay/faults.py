"""Tells a service that is down from a program that went wrong."""

import asyncio
import errno
import traceback
from pathlib import Path

from misstep.data.tape import Crash

# By name, since each HTTP library has classes of its own.
_NETWORK_ERRORS = {
    "APIConnectionError",
    "ClientConnectionError",
    "ClientPayloadError",
    "ConnectionError",
    "ChunkedEncodingError",
    "IncompleteRead",
    "MaxRetryError",
    "MemoryError",
    "SSLError",
    "Timeout",
    "TimeoutError",
    "TransportError",
    "gaierror",
}
_NOT_THE_CALLERS_FAULT = (
    *(errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE),
    *(errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTUNREACH),
)


def is_outage(error: BaseException | None) -> bool:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        names = {kind.__name__ for kind in type(error).__mro__}
        if names & _NETWORK_ERRORS or isinstance(error, asyncio.CancelledError):
            return True
        if isinstance(error, OSError) and error.errno in _NOT_THE_CALLERS_FAULT:
            return True
        if reports_outage(error) or reports_outage(getattr(error, "response", None)):
            return True
        error = error.__cause__ or error.__context__
    return False


def reports_outage(response: object) -> int | None:
    """A response's HTTP status, if the fault is not the request's."""
    status = getattr(response, "status_code", None) or getattr(response, "status", None)
    failed = isinstance(status, int) and (status >= 500 or status in (401, 408, 429))
    return status if failed else None


def describe(error: BaseException) -> Crash:
    frames = traceback.extract_tb(error.__traceback__)
    place = f"{Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    # AutoGen puts a member's whole traceback, with paths and our own frames, into the message.
    message = str(error).partition("\nTraceback")[0].strip()
    return Crash(type=type(error).__name__, message=message, place=place)
