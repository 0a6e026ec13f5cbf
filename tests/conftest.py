import gc
import os
import sys

import pytest
from bench import KEY, open_bench
from simulated_model import SimulatedModel

# Containers often set this, and then each of our many processes compiles the frameworks anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# NumPy's threads spin for a while in each process that imports it.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# At Python's default, collecting garbage takes a fifth of the time that imports do.
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()


def point_at(model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


@pytest.fixture
def model(monkeypatch):
    """A simulated model, which the programs that a test runs will call."""
    with SimulatedModel() as served:
        point_at(served, monkeypatch)
        yield served


@pytest.fixture(scope="session")
def shared_bench(tmp_path_factory):
    with SimulatedModel() as served, pytest.MonkeyPatch.context() as monkeypatch:
        point_at(served, monkeypatch)
        folder = tmp_path_factory.mktemp("bench")
        with open_bench(folder, served, "warm_dispatch.py:solve") as opened:
            monkeypatch.undo()
            yield opened


@pytest.fixture
def bench(shared_bench):
    shared_bench.reset()
    return shared_bench
