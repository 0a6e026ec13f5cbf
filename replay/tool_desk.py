"""The tool gate: decides whether a tool really runs, and which result the agent sees."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import JsonValue

from misstep.data.attempts import Outcome
from misstep.data.records import Action, Prompt, parse_or_keep
from misstep.data.tape import Event, Step, ToolRun
from misstep.replay import drift
from misstep.replay.scope import Scope
from misstep.replay.volatile import alike
from misstep.replay.waiting import Halted, Waiter

if TYPE_CHECKING:
    from misstep.replay.run import Run

CONTROL_TOOLS: set[str] = set()
"""Names that adapters know to be handoffs, agents as tools or structured output."""


@dataclass(frozen=True)
class ToolUse:
    name: str
    arguments: JsonValue
    call_id: str | None = None
    inert: bool = False
    """The framework will refuse the call by itself, as with a tool that does not exist."""
    reads_state: bool = False
    """The tool is handed the program's state too, so equal arguments do not make an equal call."""


@dataclass(frozen=True)
class Observation:
    output: str
    error: bool = False
    payload: JsonValue = None
    steers: bool = False
    """The result is a handoff."""


@dataclass
class Ticket:
    use: ToolUse
    arguments: str
    scope: Scope
    waiter: Waiter
    agent: str
    step: int | None
    inner_branch: str
    steers: bool
    started: int = 0
    execute: bool = True
    recorded: ToolRun | None = None
    """The seed's run of the same call, where this run is bound to repeat it or must borrow it."""
    show_recorded: bool = False
    outage: bool = False


class ToolDesk:
    def __init__(self, run: "Run") -> None:
        self._run = run
        watched = [tool for tool in run.seed.tools if tool.kind != "unwatched"]
        self.unused = sorted(watched, key=lambda tool: tool.started)
        self.finished: list[ToolRun] = []
        self.control: set[str] = set()
        self.changed: dict[str, str] = {}
        self._answered: set[tuple[int, int]] = set()
        self._diverged = False
        self._withheld: ToolRun | None = None

    async def begin(self, scope: Scope, waiter: Waiter, use: ToolUse) -> Ticket:
        run = self._run
        run.check()
        ticket = self._ticket(scope, waiter, use)
        recorded = self._take(ticket)
        if run.exact and not recorded:
            raise run.halt(Outcome.DRIFT, self._explain_miss(ticket))
        if recorded:
            await run.order.wait_for(recorded.started, blocking=waiter.blocking)
            run.check()
        if run.job.tape:
            self._decide(ticket, recorded)
        ticket.started = run.order.start(ticket.recorded)
        if ticket.recorded and not ticket.execute:
            await self._copy_inner_events(ticket, ticket.recorded)
        return ticket

    async def end(self, ticket: Ticket, real: Observation | None) -> None:
        run, recorded = self._run, ticket.recorded
        if real:
            hide = run.secrets.hide
            real = Observation(hide(real.output), real.error, hide(real.payload), real.steers)
            self._compare(ticket, real)
            ticket.steers |= real.steers
        if recorded:
            await run.order.wait_for(recorded.finished, blocking=ticket.waiter.blocking)
        finished = await run.order.finish(ticket.started, recorded, ticket.waiter.loop)
        run.check()
        shown = recorded if ticket.show_recorded else real
        assert shown
        if ticket.steers:
            self.control.add(ticket.use.name)
        self.finished.append(
            ToolRun(
                agent=ticket.agent,
                branch=ticket.scope.branch,
                started=ticket.started,
                finished=finished,
                inside=ticket.scope.tool.started if ticket.scope.tool else None,
                name=ticket.use.name,
                arguments=ticket.arguments,
                call_id=ticket.use.call_id,
                step=ticket.step,
                kind="control" if ticket.steers or ticket.use.inert else "tool",
                output=shown.output,
                error=shown.error,
                payload=shown.payload,
            )
        )

    def note_step(self, scope: Scope) -> None:
        """A tool in which a whole agent takes steps, not a bare model, is an agent as a tool."""
        if scope.tool and scope.branch != scope.tool.inner_branch:
            scope.tool.steers = True

    def vet(self, action: Action, prompt: Prompt) -> None:
        """Hold back a call to a tool that might run where no adapter would see it."""
        gate, watched = self._run.job.gate, self._run.seed.gated
        offered = {tool.name for tool in prompt.tools}
        for call in action.tool_calls:
            known = call.name in watched or self.steers(call.name) or gate.allows(call.name)
            if call.name in offered and not known:
                raise self._set_aside(call.name)

    def steers(self, name: str) -> bool:
        return name in CONTROL_TOOLS or name in self._run.job.control

    def answered(self, step: Step, position: int) -> bool:
        return (step.index, position) in self._answered

    def _ticket(self, scope: Scope, waiter: Waiter, use: ToolUse) -> Ticket:
        steps = self._run.steps
        agent, inner = scope.agent or use.name, f"{scope.branch}/{use.name}"
        step = scope.tool.step if scope.tool else (len(steps) - 1 if steps else None)
        if asked := self._claim_call(use):
            step, agent, inner = asked[0], steps[asked[0]].agent, f"{inner}#{asked[1]}"
        arguments = json.dumps(use.arguments, ensure_ascii=False, default=repr)
        hidden = self._run.secrets.hide(arguments)
        return Ticket(use, hidden, scope, waiter, agent, step, inner, self.steers(use.name))

    def _claim_call(self, use: ToolUse) -> tuple[int, int] | None:
        """The step, and the place in it, of the model's call that this use carries out."""
        waiting = [
            (
                call.id == use.call_id,
                call.parsed_arguments() == use.arguments,
                step.index,
                -position,
            )
            for step in self._run.steps
            for position, call in enumerate(step.action.tool_calls)
            if call.name == use.name and not self.answered(step, position)
        ]
        if not waiting:
            return None
        *_, step, position = max(waiting)
        self._answered.add((step, -position))
        return step, -position

    def _take(self, ticket: Ticket) -> ToolRun | None:
        exact = self._run.exact
        fitting = [
            tool
            for tool in self.unused
            if tool.name == ticket.use.name
            and (tool.branch == ticket.scope.branch or not exact)
            and (
                parse_or_keep(tool.arguments) == parse_or_keep(ticket.arguments)
                or (exact and alike(tool.arguments, ticket.arguments))
            )
        ]
        found = min(fitting, key=lambda tool: tool.call_id != ticket.use.call_id, default=None)
        if found:
            self.unused.remove(found)
        return found

    def _decide(self, ticket: Ticket, recorded: ToolRun | None) -> None:
        run, name = self._run, ticket.use.name
        job, seed = run.job, run.seed
        in_prefix = recorded is not None and recorded.started < run.horizon
        ticket.recorded = recorded if in_prefix else None
        if ticket.steers or ticket.use.inert:
            return
        holds_swap = job.swap and recorded in seed.enclosing(seed.steps[job.swap.step])
        on_tape = recorded is not None and recorded.payload is not None and not holds_swap
        if job.gate.allows(name):
            if not in_prefix and not job.gate.is_pure(name):
                self._require_true_state(name)
            self._diverged |= not in_prefix
            ticket.show_recorded = in_prefix and on_tape
            if recorded and ticket.show_recorded and job.gate.is_pure(name):
                after = job.rerun_after
                ticket.execute = after is not None and recorded.started > seed.steps[after].finished
        elif recorded and on_tape and (in_prefix or self._still_holds(ticket, recorded)):
            ticket.recorded, ticket.execute, ticket.show_recorded = recorded, False, True
            self._withheld = recorded
        else:
            raise self._set_aside(name)

    def _require_true_state(self, name: str) -> None:
        """A tool may read what a withheld one would have written, unless the seed shows not."""
        if withheld := self._withheld:
            later = (t.name for t in self._run.seed.tools if t.finished > withheld.started)
            if name not in later:
                raise self._set_aside(withheld.name)

    def _still_holds(self, ticket: Ticket, recorded: ToolRun) -> bool:
        """After the swap, a recorded result is true only if the tools' state is the seed's."""
        run = self._run
        if recorded.step is not None:
            cause = run.seed.steps[recorded.step]
            if cause.started < run.horizon and cause.finished != run.horizon and recorded.call_id:
                return True
        skipped = any(t.kind == "tool" and t.finished < recorded.started for t in self.unused)
        return not (skipped or self._diverged or ticket.use.reads_state)

    def _compare(self, ticket: Ticket, real: Observation) -> None:
        recorded, name = ticket.recorded, ticket.use.name
        if ticket.outage or (recorded and real.error and not recorded.error and not ticket.steers):
            self._run.trouble = f"The tool {name} failed: {real.output[:300]}"
        if recorded and recorded.kind == "tool":
            same = recorded.error == real.error and alike(recorded.output, real.output)
            if not same:
                self.changed[f"{name}@{recorded.started}"] = real.output

    async def _copy_inner_events(self, ticket: Ticket, outer: ToolRun) -> None:
        run = self._run
        left: list[Event] = [*run.matcher.unused, *self.unused]
        inner = [e for e in left if e.inside is not None and outer in run.seed.enclosing(e)]
        moments = [(tick, event) for event in inner for tick in (event.started, event.finished)]
        started: dict[int | None, int] = {outer.started: ticket.started}
        for tick, event in sorted(moments, key=lambda moment: moment[0]):
            if tick == event.started:
                started[tick] = run.order.start(event)
                continue
            await run.order.wait_for(tick, blocking=ticket.waiter.blocking)
            place: dict[str, int | None] = {
                "started": started[event.started],
                "finished": await run.order.finish(started[event.started], event, None),
                "inside": started[event.inside],
            }
            if isinstance(event, Step):
                run.copy_step(event, {**place, "parent": ticket.step})
                calls = range(len(event.action.tool_calls))
                self._answered.update((len(run.steps) - 1, position) for position in calls)
            elif isinstance(event, ToolRun):
                self.unused.remove(event)
                step = event.step if event.started < run.horizon else ticket.step
                self.finished.append(event.model_copy(update={**place, "step": step}))

    def _set_aside(self, name: str) -> Halted:
        detail = f"The tool {name} would have to run. Allow it with --run-tools {name}"
        return self._run.halt(Outcome.SET_ASIDE, detail)

    def _explain_miss(self, ticket: Ticket) -> str:
        name = ticket.use.name
        nearest = next((tool for tool in self.unused if tool.name == name), None)
        return drift.explain(
            f"The call to the tool {name} is not the recorded one.",
            parse_or_keep(nearest.arguments) if nearest else "(no such call)",
            parse_or_keep(ticket.arguments),
        )
