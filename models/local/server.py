"""The child process: llama.cpp on one thread, with a line of JSON in and a line of JSON out.

Its first line is `null` once it is ready, or else the reason why it cannot start.
"""

import contextlib
import json
import os
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from misstep.data.errors import MisstepError
from misstep.models.local.weights import fetch_weights, weights_path

CONTEXT_TOKENS = 8192
PROMPT_CACHE_MIB = 256


def serve(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    # Libraries that print must not write among the replies.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    try:
        server = _load(fetch_weights())
    except MisstepError as error:
        print(json.dumps(str(error)), file=replies)
    except Exception as error:
        advice = f"Delete {weights_path()} to have it made again."
        print(json.dumps(f"Could not load the local model: {error}. {advice}"), file=replies)
    else:
        print(json.dumps(None), file=replies)
        for line in sys.stdin:
            print(json.dumps(server.handle_completions(json.loads(line))), file=replies)


def _exit_with(parent: int) -> None:
    """The end of the input is not enough: it goes unread during a download or a long reply."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(0)


def _load(weights: Path) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(weights)
    params.n_ctx = CONTEXT_TOKENS
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = params.n_threads_http = 1
    params.fit_params = params.warmup = params.ui = False
    params.verbosity = 0
    # With no similarity rule, each request swaps in the cached prompt that it shares most with,
    # so every agent keeps its own prefix though there is one slot.
    params.slot_prompt_similarity = 0
    params.cache_ram_mib = PROMPT_CACHE_MIB
    # On a CPU, with prompts of a few hundred tokens, flash attention is the slower kind.
    params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    # llama.cpp always listens, so it gets a socket in a private folder that is then deleted.
    params.hostnames = ["unused.sock"]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return xllamacpp.Server(params)


if __name__ == "__main__":
    serve(parent=int(sys.argv[1]))
