import pytest
from simulated_model import SimulatedModel

KEY = "sk-test-4f9a1c07e2b86d35"


def point_at(model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


@pytest.fixture
def model(monkeypatch):
    """A simulated model, which the programs that a test runs will call."""
    with SimulatedModel() as served:
        point_at(served, monkeypatch)
        yield served


@pytest.fixture(scope="module")
def module_model():
    with SimulatedModel() as served, pytest.MonkeyPatch.context() as monkeypatch:
        point_at(served, monkeypatch)
        yield served
