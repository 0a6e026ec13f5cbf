"""No secret is written anywhere, and nothing is sent but to the models."""

import base64
import json
import os
import sqlite3
from contextlib import closing
from urllib.parse import quote, quote_plus

import pytest
from commands import misstep, task_file
from shapes import PROGRAMS
from simulated_model import error

import misstep as api
from misstep.data.secrets import Secrets
from misstep.data.store import open_store

# Each has a part that no escaping changes, which is what the scan looks for.
IN_THE_ENVIRONMENT = {
    "SHOP_API_KEY_PROD": 'a/b+c="LEAKED1" ä\\',
    "SHOP_DATABASE": "postgres://shop:LEAKED2%21x@db/shop",
    "SHOP_FEED": "https://feed/prices?format=csv&access_token=LEAKED3abc",
}
# It runs first in every Python process. A connection to any other place is noted, and not made.
WATCH = """
import os, sys

def watch(event, args):
    if event == "socket.getaddrinfo" or event == "socket.connect":
        host = args[1][0] if event == "socket.connect" else args[0]
        with open(os.environ["CONNECTIONS"], "a") as log:
            print(host, file=log)
        if host != "127.0.0.1":
            raise OSError("refused by the test")

sys.addaudithook(watch)
"""


def test_a_whole_run_leaks_no_secret_and_calls_only_its_models(model, tmp_path):
    (tmp_path / ".env").write_text("MAIL_PASSWORD=LEAKED4-pass\n")
    (tmp_path / "keys.env").write_text("BANK_TOKEN=LEAKED5-token\n")
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    out, log = tmp_path / "run", tmp_path / "connections"
    env = {name: value for name, value in os.environ.items() if not name.startswith("LITELLM")}
    env |= {**IN_THE_ENVIRONMENT, "PYTHONPATH": str(tmp_path), "CONNECTIONS": str(log)}
    echo = iter([(400, error("The token gateway-7c1e55b07c1e55b0 may not ask that."))])
    model.fault = lambda request: next(echo, None) if "lemon" in str(request) else None

    with open_store(out, write=True, create=True):
        pass
    # While a reader has the database open, its write-ahead log stays.
    with closing(sqlite3.connect(out / "run.db")) as reader:
        reader.execute("select * from settings").fetchall()
        words = ["--tasks", task_file(tmp_path, 4), "--out", out, "--traces", 2, "--per-task", 1]
        words += ["--run-tools", "all", "--injector", "openai/gpt-4.1", "--concurrency", 1]
        done = misstep("generate", f"{PROGRAMS}/indiscreet.py:solve", *words, cwd=tmp_path, env=env)
        api.export(out, to=out / "exported")
        written = {file.name: file.read_bytes() for file in out.rglob("*") if file.is_file()}

    assert written["run.db-wal"]
    for name, content in {**written, "terminal": (done.stdout + done.stderr).encode()}.items():
        assert b"LEAKED" not in content and b"7c1e55b0" not in content, name
    details = " ".join(attempt.detail for attempt in api.load(out).attempts())
    assert all(sign in details for sign in ("ValueError", "process died", "The token [secret:"))
    assert all(f"LEAKED{n}" in str(model.requests[0]) for n in range(1, 6))
    assert not any("LEAKED" in str(r) for r in model.requests if r["model"] == "gpt-4.1")
    assert set(log.read_text().split()) == {"127.0.0.1"}


@pytest.mark.parametrize(
    "spell",
    [
        quote,
        quote_plus,
        repr,
        json.dumps,
        lambda key: base64.b64encode(f"me:{key}".encode()).decode(),
    ],
)
def test_a_secret_comes_back_as_it_was_spelled(monkeypatch, spell):
    monkeypatch.setenv("SHOP_PASSWORD", key := 'w/x+y "z" ä\\1')
    hidden = Secrets().hide(spell(key))
    assert "[secret:SHOP_PASSWORD" in hidden
    assert Secrets().restore(hidden) == spell(key)


def test_settings_that_are_no_secrets_stay_text(monkeypatch):
    ordinary = {
        "TOKEN_FILE": "/home/me/token1.txt",
        "TOKEN_PRICE_USD": "0.0000015",
        "TOKENIZER": "cl100k_base",
        "LOCAL_API_KEY": "not-needed",
        "FEED": "https://feed:8080/prices?sort=price1desc",
    }
    for name, value in ordinary.items():
        monkeypatch.setenv(name, value)
    assert Secrets().hide(ordinary) == ordinary
