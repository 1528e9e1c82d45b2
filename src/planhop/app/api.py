"""The `Planhop` object."""

from __future__ import annotations

import copy
import os
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    Callable,
    Iterable,
    Mapping,
    Sequence,
)
from contextlib import aclosing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, TypeVar

from planhop.app.asking import Asking, Question
from planhop.app.awaitables import Background, call, run_call
from planhop.app.components import Components
from planhop.app.doctor import Check, examine
from planhop.app.grids import Grids, OnCell
from planhop.app.recording import Recorder
from planhop.app.retention import prune
from planhop.app.runner import Runner
from planhop.app.settings import Config, load_settings
from planhop.app.shop_api import ShopCalls
from planhop.app.teams import Teams
from planhop.core.answer import Answer, Request
from planhop.core.decision import Decision
from planhop.core.errors import InputError
from planhop.core.events import Event, Rated, Sent
from planhop.core.evidence import Span
from planhop.core.findings import Findings
from planhop.core.grid import Grid
from planhop.core.plan import Plan
from planhop.core.scope import Scope
from planhop.core.tool import Tool
from planhop.core.usage import Budget, Meter, Usage
from planhop.engine.inputs import stated
from planhop.engine.remembering import remember_rating
from planhop.engine.run import Log
from planhop.engine.state import RunState
from planhop.engine.team.drafts import (
    record_sent,
    require_unchanged,
    require_version,
    to_be_sent,
    unsent_draft,
)
from planhop.engine.team.turns import within_reach
from planhop.guards.guardrails import Guardrail
from planhop.knowledge.index import StoredDocument
from planhop.knowledge.ingestion import Paths
from planhop.knowledge.passage import Passage
from planhop.knowledge.report import AddReport, OnProgress
from planhop.knowledge.within import EVERYTHING, Within, as_within
from planhop.memory.facts import Fact
from planhop.memory.grids import GridStore
from planhop.memory.lessons import ReplyDraft
from planhop.models.chat import ChatModel
from planhop.models.library import Models
from planhop.roles.consent import Consent
from planhop.roles.team.agent import Agent, Delivery
from planhop.store.journal.holds import Claim
from planhop.store.journal.store import RunSummary
from planhop.store.location import location_of

if TYPE_CHECKING:
    from planhop.app.checks_api import CheckCalls
    from planhop.app.teaching_api import TeachingCalls

_App = TypeVar("_App", bound="Planhop")


class Planhop:
    """Answers questions from a store of documents, and from tools.

    Its methods don't block. Add `.wait()` to get a method's result, or `await` it in async code, and keep to
    one of the two for each object. Used in `with` or `async with`, it closes itself at the end.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        *,
        config: Config = None,
        model: str | ChatModel | Models | None = None,
        tools: Iterable[Tool | Callable[..., Any]] = (),
        guardrails: Iterable[Guardrail] = (),
        agents: Iterable[Agent] = (),
    ) -> None:
        """Nothing is loaded until it is used.

        `store` is a folder or a `postgresql://` URL, and `model` is the chat model of every role that names
        none. Both overrule the settings. `config` is a settings file, or its tables as a dictionary; by
        default it is `planhop.toml`, if there is one.
        """
        settings = load_settings(config)
        if store is not None:
            settings = settings.model_copy(update={"store": location_of(store)})
        if isinstance(model, str):
            model = Models(settings.models.model_copy(update={"default": model}))
        models = model if isinstance(model, Models) else Models(settings.models, chat=model)
        self._given: dict[str, Any] = {"tools": [*tools], "guardrails": [*guardrails], "agents": [*agents]}
        self._components = Components(settings, models, self._given["tools"], self._given["guardrails"])
        self._teams = Teams(self._components, self._given["agents"])
        self._scope = self._components.access.operator()
        self._served = False
        self._background = Background()

    def for_user(self, user: str, *, brand: str = "default", groups: Iterable[str] = ()) -> Self:
        """A view of the same store that sees only this user's runs and memory, and this brand's documents.

        Where `[access]` limits collections, it reads those that are open to everyone or to one of `groups`.
        """
        return with_scope(self, self._components.access.scope(user, brand, groups))

    @call
    async def add(
        self,
        paths: Paths,
        *,
        collection: str = "default",
        metadata: Mapping[str, object] | None = None,
        on_progress: OnProgress | None = None,
        remove_all: bool = False,
        wait: bool = True,
    ) -> AddReport:
        """Indexes files, folders and URLs, and reports what changed.

        Adding a folder again reads what is new or changed, and drops what is gone. A folder that has lost all
        of its files is refused without `remove_all`. `metadata` gives the documents fields to filter by.
        With `wait=False` it returns as soon as the text can be searched, and `finish_indexing` does the rest.
        """
        report = await self._components.knowledge.add(
            paths,
            self._scope,
            collection=collection,
            metadata=metadata,
            on_progress=on_progress,
            workers=self._components.indexers,
            remove_all=remove_all,
            wait=False,
        )
        if wait:
            await self._components.knowledge.finish(self._scope, on_progress, self._components.indexers)
        return report

    @call
    async def finish_indexing(self, *, on_progress: OnProgress | None = None) -> int:
        """Embeds every passage that has no vector yet, and says how many there were."""
        return await self._components.knowledge.finish(self._scope, on_progress, self._components.indexers)

    @call
    async def remove(self, documents: Paths, *, collection: str | None = None) -> list[str]:
        """Takes documents, files or folders out of the store, and gives the names of what was removed."""
        return await self._components.knowledge.remove(documents, self._scope, collection)

    @call
    async def documents(self, *, collection: str | None = None) -> list[StoredDocument]:
        """Lists the documents in the store."""
        return await self._components.knowledge.documents(self._scope, collection)

    @call
    async def rebuild(self, *, on_progress: OnProgress | None = None) -> int:
        """Embeds every passage again, after the embedder was changed."""
        return await self._components.knowledge.rebuild(self._scope, on_progress, self._components.indexers)

    @call
    async def search(
        self, query: str, *, k: int = 5, within: Within | Mapping[str, Any] = EVERYTHING
    ) -> list[Passage]:
        """Gives the `k` passages that best match the query, best first."""
        knowledge = self._components.knowledge
        narrowed = await knowledge.narrow(query, self._scope, as_within(within))
        return await knowledge.search(query, self._scope, k=k, within=narrowed)

    @call
    async def plan(self, question: str) -> Plan:
        """Writes and checks a plan, without running it. `ask` takes the plan, or its text."""
        resources = await self._runner.resources(EVERYTHING)
        findings = Findings(
            await resources.guardrails.on_input(stated(question), self._scope), must_plan=True
        )
        return (await resources.planner.plan(findings, within_reach(resources), self._scope, Meter())).plan

    @run_call
    async def ask(
        self,
        question: str,
        *,
        strategy: str | None = None,
        plan: Plan | str | None = None,
        within: Within | Mapping[str, Any] = EVERYTHING,
        tools: Sequence[str] | None = None,
        agent: str | None = None,
        conversation: str | None = None,
        history: Sequence[Mapping[str, str]] | None = None,
        budget: Budget | None = None,
        approve_plan: bool | None = None,
        internal: bool = False,
        viewing: str = "",
    ) -> AsyncGenerator[Event]:
        """Answers a question, with sources. With `async for`, it gives the run's events as they happen.

        `strategy`, `budget` and `approve_plan` overrule the `[run]` settings. `plan` is run in place of the
        model's own; for a report, it is an outline. `within` narrows the documents. `tools` names the only
        ones that this run may use; in a team, they are agents. `agent` gives the question straight to one.

        Questions with the same `conversation` are read as follow-ups. In a team's conversation, a message may
        answer what the run before it waits for, and then that run goes on. `history` is the messages before
        this one, each with a `role` and `content`, for a caller that keeps them itself.

        In a shop, `viewing` is the id of the product on whose page the shopper is. An `internal` question is
        a colleague's and no customer's: its reply is never a draft, and staff's lists leave it out.
        """
        defaults = self._components.settings.run
        asked = Question(
            text=question,
            strategy=strategy or defaults.strategy,
            plan=plan,
            within=as_within(within),
            tools=tools,
            agent=agent,
            conversation=conversation,
            history=history,
            budget=budget,
            approve_plan=defaults.approve_plan if approve_plan is None else approve_plan,
            internal=internal,
            viewing=viewing,
        )
        async with aclosing(self._asking.ask(asked)) as events:
            async for event in events:
                yield event

    @call
    async def grid(
        self,
        questions: str | Sequence[str],
        *,
        within: Within | Mapping[str, Any] = EVERYTHING,
        on_cell: OnCell | None = None,
    ) -> Grid:
        """Puts each question to each document. Cells are kept, so only new or changed ones are worked out.

        `on_cell` is given the document's name, the question and the cell, as each is worked out.
        """
        grids = Grids(self._components, self._scope)
        asked = [questions] if isinstance(questions, str) else questions
        return await grids.fill(await grids.save(asked, as_within(within)), on_cell)

    @run_call
    async def resume(
        self, run_id: str, decision: Decision | None = None, *, by: str = ""
    ) -> AsyncGenerator[Event]:
        """Goes on with a run that is waiting, was interrupted or failed. A finished one gives its answer.

        A waiting run needs a `decision`: `Approve`, `Edit`, `Reject` or `Reply`. If one of the staff
        makes it, `by` puts their name on record.
        """
        async with aclosing(self._asking.resume(run_id, decision, Usage(), by)) as events:
            async for event in events:
                yield event

    @call
    async def decision_in(self, message: str, request: Request) -> Decision | None:
        """What the message right after `request` decides. `None` if it is neither a clear yes nor a no."""
        return await Consent(self._components.chat("planner")).decision(message, request, Meter())

    @call
    async def cancel(self, run_id: str) -> Answer:
        """Ends a run for good. Its answer reports any write.

        One that is going elsewhere is stopped if the store is in PostgreSQL, and is otherwise refused.
        """
        async with self._runner.holding(run_id, Claim(recall=True)) as held:
            if not (log := held.log).state.finished:
                await self._runner.cancel(log)
        assert log.state.answer
        return log.state.answer

    @call
    async def runs(self, *, limit: int | None = None, conversation: str | None = None) -> list[RunSummary]:
        """Lists this user's runs, newest first."""
        return await self._components.journal.runs(self._scope, limit, conversation)

    @call
    async def events(self, run_id: str) -> list[Event]:
        """Gives everything that happened in a run, in order."""
        return await self._components.journal.events(self._scope, run_id)

    @call
    async def rate(self, run_id: str, *, good: bool | None) -> None:
        """A good rating makes the run's plan an example, a bad one retires it, and `None` takes one back."""
        journal = self._components.journal
        state = RunState.of(history := await journal.events(self._scope, run_id))
        if not state.finished:
            raise InputError(f"run {run_id} has no answer to rate yet; finish it with `planhop resume`")
        await Log(journal, self._scope, run_id, state).append(Rated(good=good))
        await self._runner.record(state)
        learn = self._components.settings.run.learn
        if good is not None or [each.good for each in history if isinstance(each, Rated)][-1:] == [True]:
            scope = await journal.owner(run_id) or self._scope
            await remember_rating(state, self._components.memory, scope, good=bool(good), learn=learn)

    @call
    async def drafts(self) -> list[ReplyDraft]:
        """The brand's replies that wait for staff, oldest first."""
        return list(await self._components.memory.drafts.unsent(self._scope))

    @call
    async def send(
        self, run_id: str, text: str | None = None, *, version: int | None = None, by: str = ""
    ) -> ReplyDraft:
        """Sends a draft, and posts it if it is a public reply. An edit becomes an example for its agent.

        With `version`, the `sequence` of the `RunEnded` that was read, a newer draft is refused. `by` puts
        the sender's name on record.
        """
        memory, learn = self._components.memory, self._components.settings.run.learn
        draft = await unsent_draft(memory, self._scope, run_id)
        text, theirs = to_be_sent(draft, text), await self._as_author_of(draft)

        def again(conversation: str) -> AsyncIterable[Event]:
            return theirs.ask(
                draft.request, agent=draft.agent, conversation=conversation, approve_plan=False, internal=True
            )

        async with theirs._runner.holding(run_id) as held:
            # Another may have had it while we waited.
            require_unchanged(draft, await unsent_draft(memory, self._scope, run_id))
            require_version(await theirs.events(run_id), version)
            text = await self._teams.deliver(Delivery(theirs._scope, draft, text, again))
            await record_sent(memory, theirs._scope, draft, text, learn=learn)
            await held.log.append(Sent(text=self._components.guardrails.mask(text), by=by))
            await theirs._runner.record(held.log.state)
        return draft.model_copy(update={"sent": text})

    @call
    async def discard(self, run_id: str, *, by: str = "") -> None:
        """Deletes a draft that is not to be sent. Its run stays."""
        draft = await unsent_draft(self._components.memory, self._scope, run_id)
        theirs = await self._as_author_of(draft)
        async with theirs._runner.holding(run_id):  # not while it is being posted
            await unsent_draft(self._components.memory, self._scope, run_id)
            await self._components.memory.drafts.discard(theirs._scope, run_id)
            await self._recorder.record(run_id, discarded_by=by)

    @property
    def shop(self) -> ShopCalls:
        """This brand's shop."""
        return ShopCalls(
            self._teams.shop(self._scope.brand), self._scope.owner, self._background, self._recorder
        )

    @property
    def teaching(self) -> TeachingCalls:
        """What this brand's shop has been taught: answers, changes to help pages, and guidance."""
        from planhop.app.teaching_api import TeachingCalls

        return TeachingCalls(Internals.of(self), self._background)

    @property
    def checks(self) -> CheckCalls:
        """This brand's saved conversations, to try a change on before shoppers get it."""
        from planhop.app.checks_api import CheckCalls

        return CheckCalls(Internals.of(self), self._background)

    @call
    async def verify(self, source: str, response: str) -> list[Span]:
        """The spans of `response` that `source` does not support."""
        return await self._components.grounder.unsupported(source, response)

    @call
    async def facts(self) -> list[Fact]:
        """What is remembered of this user."""
        return list(await self._components.memory.facts.list(self._scope))

    @call
    async def forget(self, fact_id: str) -> None:
        """Deletes one of the facts that `facts` lists."""
        if not await self._components.memory.facts.forget(self._scope, fact_id):
            raise InputError(f"there is no fact {fact_id!r}; `planhop memory` lists them")

    @call
    async def erase(self) -> int:
        """Deletes this user's memory, conversations, private documents and runs, and counts the runs."""
        await GridStore(self._components.store).erase(self._scope)
        await self._components.knowledge.erase(self._scope)
        await self._teams.erase(self._scope.owner)
        await self._components.memory.erase(self._scope)
        erased = await self._components.journal.erase(self._scope)
        await self._components.conversations.erase(self._scope)  # last, or a run could bring one back
        return erased

    @call
    async def prune(self, *, days: float, unfinished: bool = False) -> int:
        """Deletes this brand's runs that are older than `days`, with their turns and drafts, and counts them.

        Runs that are waiting or were interrupted stay, unless `unfinished` is set. Grids of that age go too.
        """
        deleted = await prune(self._components, self._scope.brand, days, unfinished=unfinished)
        await self._teams.prune(self._scope.brand, days)
        return deleted

    @call
    async def check(self) -> list[Check]:
        """Gives the findings of `planhop doctor` on the settings, the store and the models."""
        return await examine(self._components, self._scope)

    @call
    async def close(self) -> None:
        """Closes the store, the models and all connections."""
        try:
            await self._teams.close()
        finally:
            await self._components.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close().wait()
        self._background.stop()

    async def _as_author_of(self, draft: ReplyDraft) -> Self:
        began = await self._components.journal.owner(draft.run_id)
        return with_scope(self, began or Scope(brand=self._scope.brand, user=draft.user))

    @property
    def _asking(self) -> Asking:
        return Asking(self._runner, self._recorder, self._scope, self._served)

    @property
    def _recorder(self) -> Recorder:
        return Recorder(self._components, self._teams)

    @property
    def _runner(self) -> Runner:
        """A shop's runs have no groups, since their words go on to tickets, help desks and public replies."""
        is_shop = bool(self._scope.granted and self._components.settings.of_brand(self._scope.brand).shop)
        return Runner(self._components, self._teams, self._scope.owner if is_shop else self._scope)


@dataclass(frozen=True)
class Internals:
    """What planhop's own server needs of a `Planhop`. It is no part of the public interface."""

    planhop: Planhop
    """Its runs are marked as served."""
    scope: Scope
    components: Components
    teams: Teams

    @classmethod
    def of(cls, planhop: Planhop) -> Internals:
        view = copy.copy(planhop)
        view._served = True
        return cls(view, view._scope, view._components, view._teams)

    def runner(self, scope: Scope) -> Runner:
        return Runner(self.components, self.teams, scope)


def with_scope(planhop: _App, scope: Scope) -> _App:
    """For planhop's own faces: a view for a scope that they have worked out."""
    view = copy.copy(planhop)
    view._scope = scope
    return view


def with_components(planhop: Planhop, components: Components) -> Planhop:
    """For planhop's own integrations: a view whose runs are put together by other `components`."""
    view = copy.copy(planhop)
    view._components = components
    return view
