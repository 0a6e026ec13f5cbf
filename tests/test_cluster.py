"""--ray: what is shipped, and a run on a real cluster on loopback that loses a node."""

import asyncio
import json
import socket
import sys
from collections import Counter
from pathlib import Path

import pytest
from bench import KEY
from loopback_cluster import kill, loopback_cluster
from programs.pictures import picture

import misstep
from misstep.data.errors import MisstepError
from misstep.replay.cluster.connection import connected
from misstep.replay.cluster.host import Host
from misstep.replay.cluster.parcel import pack
from misstep.replay.functions import locate
from misstep.replay.jobs import Setup

SHOP = {
    "shop/__init__.py": "",
    "shop/agent.py": """
import os, re
from pathlib import Path
from dotenv import load_dotenv
from .talk import ask

load_dotenv()

def solve(question, task):
    assert "UNRELATED" not in " ".join(os.environ)
    assert os.environ["PYTHONHASHSEED"].isdigit()
    for path in (__file__, task["image"]):
        assert str(Path(path).resolve()).startswith("/tmp/misstep-")
    price = f"One pear costs 13 cents. Photo {task['image']}, {Path(task['image']).stat().st_size}"
    return re.findall(r"\\d+", ask("reporter", ask("calculator", f"{question} {price}")))[-1]

if __name__ == "__main__":
    open("answers.json")
""",
    "shop/talk.py": """
import os
from pathlib import Path
import httpx

SYSTEM = (Path(__file__).parent / "prompts" / "system.txt").read_text()
client = httpx.Client(
    base_url=os.environ["OPENAI_BASE_URL"], headers={"api-key": os.getenv("OPENAI_API_KEY")}
)

def ask(role, text):
    messages = [{"role": "system", "content": SYSTEM % role}, {"role": "user", "content": text}]
    reply = client.post("chat/completions", json={"model": "gpt-4o-mini", "messages": messages})
    return reply.raise_for_status().json()["choices"][0]["message"]["content"]
""",
    "shop/prompts/system.txt": "You are the %s.",
    "shop/prompts/draft.txt": "",
    "shop/unused.py": "",
    "marking.py": """
import os
from contextlib import contextmanager

@contextmanager
def till(task):
    yield {"open": True}

def grade(task, result, transcript, state):
    return state["open"] and result == task.answer and os.getenv("SHOP_TOKEN").endswith("7c1e")
""",
    "answers.json": "",
    ".env": "SHOP_TOKEN=tok-51b09d2f7c1e",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    write(tmp_path, SHOP)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UNRELATED_PASSWORD", "hunter2-hunter2")
    return tmp_path


def packed(program, *extra):
    function = locate(program, "program")
    parcel = pack(Setup(function, function, "match", [], False, False), [], Path("run"), extra, 7)
    return parcel, {str(Path(name).relative_to(Path.cwd())) for name in parcel.files}


def test_a_run_outlives_its_node_and_repeats_only_the_call_in_flight(shop, model):
    (shop / "pear.png").write_bytes(picture(1))
    tasks = [
        {"question": f"How much do {n} pears cost?", "answer": str(13 * n), "image": "pear.png"}
        for n in (7, 8)
    ]
    left_on_nodes = {}

    # Workers go where there is most room, so at first none is on the head.
    with loopback_cluster(1, 8) as cluster:

        def cut_the_power(request):
            if len(model.requests) == 2:
                root = Path(str(model.requests[0]).split("Photo ")[1]).parents[1]
                left_on_nodes[root] = [f.read_bytes() for f in root.rglob("*") if f.is_file()]
                kill(cluster.nodes[1])

        model.fault = cut_the_power
        summary = misstep.generate(
            "shop/agent.py:solve",
            tasks=tasks,
            out="run",
            traces=2,
            grader="marking.py:grade",
            environment="marking.py:till",
            injector="rules",
            protocol="published",
            concurrency=1,
            ray=cluster.address,
        )
        logs = [file.read_bytes() for file in cluster.folder.rglob("*") if file.is_file()]

    assert summary.traces == 2
    assert "outage" not in {*summary.recordings, *summary.forks}
    asked = Counter(map(json.dumps, model.requests))
    assert [request for request in asked if asked[request] > 1] == [json.dumps(model.requests[1])]
    assert {headers["api-key"] for headers in model.headers} == {KEY}
    [(root, shipped)] = left_on_nodes.items()
    assert picture(1) in shipped and logs and not root.exists()
    for secret in (KEY.encode(), b"tok-51b09d2f7c1e"):
        assert not any(secret in content for content in [*logs, *shipped])


def test_only_the_files_and_variables_that_the_program_uses_are_shipped(shop, model):
    parcel, files = packed("shop/agent.py:solve")
    assert files == {"shop/__init__.py", "shop/agent.py", "shop/talk.py", "shop/prompts/system.txt"}
    assert {"SHOP_TOKEN", "OPENAI_API_KEY"} <= parcel.variables.keys()
    assert "UNRELATED_PASSWORD" not in parcel.variables
    assert parcel.variables["PYTHONHASHSEED"] == "7"
    assert {"httpx", "python-dotenv", "misstep"} <= parcel.versions.keys()


def test_a_named_folder_is_shipped_without_runs_environments_or_keys(shop):
    write(shop, {"run/run.db": "", "run/traces.jsonl": "", "env/pyvenv.cfg": "", "prod.env": ""})
    assert packed("shop/agent.py:solve", ".")[1] == SHOP.keys() - {".env"}
    with pytest.raises(MisstepError, match="run folder"):
        packed("shop/agent.py:solve", "run/traces.jsonl")
    with pytest.raises(MisstepError, match="does not exist"):
        packed("shop/agent.py:solve", "nothing")


def test_a_notebooks_function_brings_the_modules_that_it_imports(shop):
    notebook = {"__name__": "__main__"}
    exec("def solve(question):\n from shop import talk\n return talk.ask(question)", notebook)
    parcel, files = packed(notebook["solve"])
    assert files == {"shop/__init__.py", "shop/talk.py", "shop/prompts/system.txt"}
    assert parcel.layout.place(str(shop)) in parcel.setup.import_path


def test_a_langgraph_project_stays_here_with_its_keys(shop):
    project = {"graphs": {"shop": "./shop/talk.py:ask"}, "env": {"TILL_KEY": "key-0f3b77a1"}}
    write(shop, {"langgraph.json": json.dumps(project)})
    parcel, files = packed("langgraph.json")
    assert files == {"shop/__init__.py", "shop/talk.py", "shop/prompts/system.txt"}
    assert parcel.setup.program.source.name == parcel.layout.place(f"{shop}/shop/talk.py:ask")
    assert parcel.variables["TILL_KEY"] == "key-0f3b77a1"


def test_a_node_with_other_packages_is_refused_by_name():
    with pytest.raises(MisstepError, match=r"absent is missing, not 2; httpx \S+, not 0.1; misst"):
        asyncio.run(Host().check({"httpx": "0.1", "absent": "2", "misstep": "older"}))


def test_a_bad_address_is_refused_at_once():
    async def join(address):
        async with connected(address):
            pass

    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(MisstepError, match="No Ray cluster answers"):
            asyncio.run(join(f"127.0.0.1:{silent.getsockname()[1]}"))
    for address in ("local", "127.0.0.1:port"):
        with pytest.raises(MisstepError, match="HOST:PORT"):
            asyncio.run(join(address))


def test_a_missing_extra_is_named(shop, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    tasks = [{"question": "?", "answer": "1"}]
    with pytest.raises(MisstepError, match="`ray` extra"):
        misstep.record("shop/agent.py:solve", tasks=tasks, out="run", ray="auto")
