"""Opens a run for a message, or takes up the run that the message answers."""

import secrets
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from planhop.app.recording import Recorder
from planhop.app.runner import Runner
from planhop.core.answer import Answer
from planhop.core.decision import Decision
from planhop.core.errors import InputError
from planhop.core.events import Decided, Event, PlanMade, RunEnded, RunResumed, RunStarted
from planhop.core.plan import SEARCH, Plan
from planhop.core.scope import Scope
from planhop.core.tool import Tool, ToolContext
from planhop.core.usage import Budget, Meter, Usage
from planhop.engine.decisions import events_for
from planhop.engine.inputs import chosen, heard, stated, written_plan
from planhop.engine.resources import Resources
from planhop.engine.strategies import Strategy, strategy_named
from planhop.engine.team.turns import Turning, sent_to, turn_in, within_reach
from planhop.guards.guardrails import Blocked
from planhop.knowledge.within import Within


@dataclass(frozen=True)
class Question:
    """What `Planhop.ask` was given, with the settings' defaults filled in."""

    text: str
    strategy: str
    plan: Plan | str | None
    within: Within
    tools: Sequence[str] | None
    agent: str | None
    conversation: str | None
    history: Sequence[Mapping[str, str]] | None
    budget: Budget | None
    approve_plan: bool
    internal: bool
    viewing: str


@dataclass(frozen=True)
class Asking:
    runner: Runner
    recorder: Recorder
    scope: Scope
    served: bool

    async def ask(self, asked: Question) -> AsyncGenerator[Event]:
        runner, scope, conversation = self.runner, self.scope, asked.conversation
        have_read = await self.recorder.arrived(scope, conversation, asked.text)  # before anything slow
        resources = await runner.resources(asked.within)
        team, guardrails = resources.team, resources.guardrails
        given = chosen(within_reach(resources, asked.agent), asked.tools)
        strategy = _usable(asked.strategy, resources, given)
        plan = None if asked.plan is None else written_plan(guardrails.mask(str(asked.plan)), strategy, given)
        earlier = None if asked.history is None else await heard(asked.history, guardrails, scope)
        question, refusal = await self._screened(asked, resources)
        plan = plan if asked.agent is None else sent_to(asked.agent, question, resources, given)
        turn, meter = Turning(), Meter()
        draft = not asked.internal and await self.recorder.drafts(team, given, scope, conversation)
        if team and conversation:
            said, journal = question if refusal is None else "", runner.components.journal
            turn = await turn_in(
                conversation, said, asked.agent, team, journal, scope, meter, for_staff=draft
            )
        for left, rejection in turn.calls_off.items():
            async for _ in self.resume(left, rejection, Usage()):
                pass
        await have_read()
        if turn.waiting:
            async with aclosing(self.resume(turn.waiting, turn.decision, meter.usage)) as events:
                async for event in events:
                    yield event
            return
        run_id = secrets.token_hex(8)
        opening: list[Event] = [
            RunStarted(
                question=question,
                strategy=asked.strategy,
                budget=asked.budget or runner.components.settings.run.budget * strategy.questions,
                tools=tuple(given),
                within=asked.within.model_dump(mode="json", exclude_defaults=True),
                conversation=conversation,
                history=earlier,
                approve_plan=asked.approve_plan,
                team=bool(team),
                previous_agent=turn.previous_agent,
                amends=turn.amends,
                withdrawn=turn.withdrawn,
                unfinished=turn.unfinished,
                viewing=asked.viewing,
                usage=meter.usage,
                served=self.served,
                draft=draft or bool(turn.agrees_to),
                agrees_to=turn.agrees_to,
                internal=asked.internal,
            )
        ]
        if refusal is not None:
            opening.append(RunEnded(answer=Answer(run_id=run_id, status="refused", answer=refusal)))
        elif turn.agrees_to:  # there is nothing to say until staff have decided
            opening.append(RunEnded(answer=Answer(run_id=run_id, status="answered", answer="", draft=True)))
        else:
            opening += [PlanMade(plan=plan, source="fixed" if asked.agent else "person")] if plan else []
            await runner.warm(resources, given, plan)
        async with (
            runner.holding(run_id, new=True) as held,
            aclosing(runner.go(held, resources, *opening)) as events,
        ):
            async for event in events:
                yield event

    async def resume(
        self, run_id: str, decision: Decision | None, reading: Usage, by: str = ""
    ) -> AsyncGenerator[Event]:
        """`reading` is what it cost to tell the decision from a message."""
        runner = self.runner
        async with runner.holding(run_id) as held:
            if held.log.state.finished and decision is None:
                history = await runner.components.journal.events(self.scope, run_id)
                yield next(event for event in reversed(history) if isinstance(event, RunEnded))
                return
            await self.recorder.require_read(held.log.state, decision)  # at once, to let go of the run
            run = await runner.reopened(held.log)
            decided = await events_for(run, decision) if decision else []
            decided = [e.model_copy(update={"by": by}) if isinstance(e, Decided) else e for e in decided]
            await runner.warm(run.resources, run.resources.tools, run.task.plan)
            await self.recorder.require_read(held.log.state, decision)
            async with aclosing(
                runner.go(held, run.resources, RunResumed(served=self.served, usage=reading), *decided)
            ) as events:
                async for event in events:
                    yield event

    async def _screened(self, asked: Question, resources: Resources) -> tuple[str, str | None]:
        """The question as it may be stored, and a guardrail's refusal of it."""
        question = asked.text
        if resources.team:
            here = ToolContext(self.runner.scope, conversation=asked.conversation)
            question = await resources.team.screened(stated(question), here)
        try:
            return await resources.guardrails.on_input(stated(question), self.scope), None
        except Blocked as blocked:
            return "(refused)", str(blocked)  # what a guard kept out is not stored either


def _usable(name: str, resources: Resources, given: Mapping[str, Tool]) -> Strategy:
    strategy = strategy_named(name)
    if strategy.opening == "outline" and resources.team:
        raise InputError("a team writes no reports; ask in a brand without agents")
    if strategy.opening == "search" and not resources.team and SEARCH not in given:
        raise InputError("this strategy only searches documents; add some, or choose another strategy")
    return strategy
