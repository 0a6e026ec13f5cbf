"""Many programs on one set of workers, since starting a worker takes seconds."""

import asyncio
import itertools
from contextlib import AsyncExitStack, contextmanager

from shapes import PROGRAMS
from simulated_model import tasks

from misstep.data.injections import Injection
from misstep.data.records import Action, Task, ToolCall
from misstep.data.settings import Gate, Isolation
from misstep.data.store import open_store
from misstep.data.tasks import load_tasks
from misstep.injector import forking, seeding
from misstep.injector.candidates import Candidates
from misstep.injector.injecting import carry_out
from misstep.injector.lab import open_lab
from misstep.injector.ledger import Ledger
from misstep.injector.options import adopt, choose
from misstep.injector.writers.by_rule import RuleWriter

ALL = ("all",)
KEY = "sk-test-4f9a1c07e2b86d35"


def call(name, arguments="{}"):
    return Action(tool_calls=(ToolCall(id="call_swapped", name=name, arguments=arguments),))


class Bench:
    def __init__(self, runner, lab, model):
        self.wait = runner.run
        self.lab = lab
        self.model = model
        self._numbers = itertools.count()

    def gate(self, run, pure=()):
        self.lab.settings = self.lab.settings.model_copy(update={"gate": Gate(run=run, pure=pure)})

    def reset(self):
        """Let nothing that one test's recordings showed help another."""
        self.model.fault, self.model.jitter, self.model.delay = None, 0, 0
        self.model.requests.clear()
        self.model.headers.clear()
        self.gate(ALL)
        self.lab.workers.isolation = Isolation.SIDE_BY_SIDE
        self.lab._suspicions = 0
        self.lab.waived.clear()
        self.lab.store._db.execute("delete from attempts")
        self.lab.store.forget_replies("exam")
        self.lab.ledger = Ledger(self.lab.store)

    def task(self, program, place=0, **fields):
        row = {**tasks(place + 1)[place], "id": f"task-{next(self._numbers)}"}
        return self.add(Task(**row, fields={"program": program, **fields}))

    def add(self, task):
        """Load and store a task, as a command does."""
        [task] = load_tasks([task])
        self.lab.store.save_tasks([task])
        self.lab.tasks[task.id] = task
        return task

    def record(self, program, **fields):
        return self.wait(seeding.record(self.lab, self.task(program, **fields)))

    def seed(self, program, **fields):
        attempt = self.record(program, **fields)
        assert attempt.outcome == "seed", attempt.detail
        return attempt

    def fork(self, seed, step, action):
        return self.wait(self.forking(seed, step, action))

    def forking(self, seed, step, action):
        action = Action(text=action) if isinstance(action, str) else action
        injection = Injection(
            seed_id=seed.id, step=step, mode="R.1", action=action, writer="test", reason="A test."
        )
        return forking.fork(self.lab, injection)

    def trace_of(self, scenario):
        """The first trace that the rules make in a scenario's mode."""
        seed = self.seed_of(scenario)
        outcomes = []
        writer = RuleWriter(self.lab)
        for injection in Candidates(writer, [scenario.mode]).of(seed.id):
            attempt = self.wait(carry_out(writer, injection))
            if attempt.outcome == "kept":
                return next(trace for trace in self.lab.store.traces() if trace.id == attempt.id)
            outcomes.append((injection.step, injection.action, attempt.outcome, attempt.detail))
        raise AssertionError(f"No fork was kept: {outcomes}")

    def seed_of(self, scenario):
        self.model.fault = scenario.model and (lambda request: (200, scenario.model(request)))
        fields = {"program": scenario.program, **scenario.fields}
        # A field that is a function draws a file.
        fields |= {k: str(v(self.lab.store.folder)) for k, v in fields.items() if callable(v)}
        task = Task(
            id=scenario.mode, question=scenario.question, answer=scenario.answer, fields=fields
        )
        attempt = self.wait(seeding.record(self.lab, self.add(task)))
        assert attempt.outcome == "seed", attempt.detail
        return attempt

    def together(self, coroutines):
        async def gather():
            return await asyncio.gather(*coroutines)

        return self.wait(gather())

    def tape(self, attempt):
        return self.lab.store.tape(attempt.id)


@contextmanager
def open_bench(folder, model, program="dispatch.py:solve"):
    options = {"concurrency": 32, "retries": 2}
    with open_store(folder, write=True, create=True) as store, asyncio.Runner() as runner:
        choices = choose(f"{PROGRAMS}/{program}", options, None)
        adopt(store, choices.settings, [])
        stack = AsyncExitStack()
        try:
            lab = runner.run(stack.enter_async_context(open_lab(store, choices, options)))
            yield Bench(runner, lab, model)
        finally:
            runner.run(stack.aclose())
