"""The one place where stores, models, tools and roles are put together."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from planhop.app.access import access_in
from planhop.app.settings import Settings
from planhop.cluster.settings import TemporalSettings
from planhop.conversations.store import ConversationStore
from planhop.core.errors import PlanhopError, SettingsError, did_you_mean, missing_extra
from planhop.core.plan import LOOKUP, READ, SEARCH, TABLES, Plan
from planhop.core.scope import Scope
from planhop.core.tool import Tool
from planhop.core.variation import Variation
from planhop.engine.guarding import FailClosed, WatchedModel
from planhop.engine.resources import Resources
from planhop.engine.run import Pause
from planhop.engine.telemetry import Telemetry
from planhop.guards.guardrails import Guardrail, guardrails_from
from planhop.guards.verify.grounder import Grounder
from planhop.http.client import HttpClient
from planhop.knowledge.indexing.jobs.job import Workers
from planhop.knowledge.indexing.jobs.staged import Staged
from planhop.knowledge.opening import open_index, open_originals
from planhop.knowledge.within import Within
from planhop.memory.sql import SqlMemory
from planhop.memory.store import Memory
from planhop.models.chat import ChatModel
from planhop.models.library import Models, Part
from planhop.models.settings import ROLES, ChatSettings, Role
from planhop.roles.briefing import Briefing, Examples, Manner
from planhop.roles.context import ContextLoader
from planhop.roles.outliner import Outliner
from planhop.roles.planner import Planner
from planhop.roles.reviewer import Reviewer
from planhop.roles.solver import Solver
from planhop.roles.team.agent import Agent
from planhop.roles.tool_menu import ToolMenu
from planhop.shop.teaching.knowledge import TaughtKnowledge
from planhop.store.database import Store
from planhop.store.journal.sql import SqlJournal
from planhop.store.journal.store import Journal
from planhop.store.opening import open_store
from planhop.tools.calculate import CALCULATE
from planhop.tools.compare import COMPARE
from planhop.tools.documents import TABLES_TOKENS, ReadableDocuments, documents_in_full, tables_briefly
from planhop.tools.function import tool
from planhop.tools.lists import BEST, FILTER
from planhop.tools.read import open_tool, read_tool
from planhop.tools.search import Lookup, documents_tool, find_tool, search_tool
from planhop.tools.toolbox import Toolbox
from planhop.tools.user import ASK_USER, remember_tool

if TYPE_CHECKING:
    from planhop.cluster.queue import Queue

_RESERVED = {LOOKUP, SEARCH, READ, TABLES, ASK_USER.name, FILTER.name, BEST.name}
_NARROWED = "Only those were chosen, and {:,} others can't be read. Say so where it could change the answer."


class Components:
    """Nothing is opened or loaded until it is used."""

    pause: Pause | None = None
    """Where a run on these parts hands control back to its caller."""
    variation: Variation | None = None
    dry_run = False
    contained: tuple[object, ...] = ()

    def __init__(
        self,
        settings: Settings,
        models: Models,
        tools: Iterable[Tool | Callable[..., Any]],
        guardrails: Iterable[Guardrail],
    ) -> None:
        self.settings = settings
        self.models = models
        self.http = HttpClient(settings.http)
        self.store = open_store(settings.store)
        self.queue = _queue(settings.temporal, self.store) if settings.temporal else None
        self.access = access_in(settings)
        self.journal: Journal = SqlJournal(self.store, self.access)
        self.memory: Memory = SqlMemory(self.store, models.embedder, self.access)
        self.index = open_index(self.store, settings.knowledge, self.access)
        self.conversations = ConversationStore(self.store)
        staged = Staged(self.store) if self.store.shared else None
        self.knowledge = TaughtKnowledge(
            self.store,
            lambda brand: bool(settings.brands.get(brand, settings).shop),
            self.index,
            models.embedder,
            models.reranker,
            settings.knowledge,
            self.http.download,
            staged,
            open_originals(self.store),
            access=self.access,
            visit=self.http.visit,
        )
        # A folder's workers are on this machine, so it gains nothing by indexing through them.
        self.indexers = _indexers(self.queue, self.store) if self.queue and staged else None
        self.grounder = Grounder(models.entailer)
        self.telemetry = Telemetry(settings.telemetry)
        self.guardrails = FailClosed([*guardrails_from(settings.guards, models.embedder), *guardrails])
        self._own_tools = [each if isinstance(each, Tool) else tool(each) for each in tools]
        self.always = (COMPARE, CALCULATE, FILTER, BEST, ASK_USER, remember_tool(self.memory.facts))
        self._menu = ToolMenu(models.embedder, models.reranker)
        self._toolboxes: dict[str, Toolbox] = {}

    def chat(self, role: Role, instead: str | ChatSettings | ChatModel | None = None) -> ChatModel:
        if instead is None or isinstance(instead, str | ChatSettings):
            instead = self.models.chat(role, instead)
        return WatchedModel(instead, self.guardrails.mask, self.telemetry)

    async def warm(self, tools: Collection[str], plan: Plan | None) -> None:
        """Downloads and loads a run's models before its clocks start. A failure is the run's to report."""
        modelless = {each.name for each in (*self._own_tools, *self.always)}
        if plan and modelless.issuperset(step.use for step in plan.steps):
            return
        encoders: tuple[Part, ...] = ("embedder", "reranker", "reader") if LOOKUP in tools else ()
        with suppress(PlanhopError):
            await self.models.warm(*ROLES, *encoders)

    def shares_solver(self, role: Role) -> bool:
        """Whether that role's model may write the answer in the same call."""
        return self.models.chat(role) is self.models.chat("solver")

    async def resources(self, scope: Scope, within: Within) -> Resources:
        learned = partial(self.memory.plans.all, scope) if self.settings.run.learn else None
        return self.resources_with(await self.tools(scope, within), scope, within, examples=learned)

    def resources_with(
        self,
        tools: Mapping[str, Tool],
        scope: Scope,
        within: Within,
        agent: Agent | None = None,
        manner: Manner | None = None,
        examples: Examples | None = None,
    ) -> Resources:
        """An agent's executor also plans and reviews."""
        holdings = partial(self._holdings, scope, within) if LOOKUP in tools else None
        briefing = Briefing(
            self._menu, self.knowledge.score, holdings, partial(self._tables, scope, within), examples, manner
        )
        own = agent.model if agent else None

        def thinking(role: Role) -> tuple[ChatModel, Briefing, bool]:
            role = "executor" if agent else role
            return self.chat(role, own), briefing, bool(own) or self.shares_solver(role)

        executor = self.chat("executor", own)
        return Resources(
            context=ContextLoader(self.memory, self.journal),
            planner=Planner(*thinking("planner")),
            reviewer=Reviewer(*thinking("reviewer")),
            executor=Reviewer(executor, briefing, answers=True),
            reader=Solver(executor, briefing),
            solver=Solver(self.chat("solver", own), briefing),
            outliner=Outliner(self.chat("planner", own), briefing),
            tools={name: self.settings.tools.timed(each) for name, each in tools.items()},
            guardrails=self.guardrails,
            still_current=partial(self.knowledge.current, scope=scope),
            preapproved=self.settings.run.preapproved,
            telemetry=self.telemetry,
            dry_run=self.dry_run,
            contained=self.contained,
        )

    async def _holdings(self, scope: Scope, within: Within) -> str:
        documents = await self.knowledge.in_reach(scope, within)
        tables = await self._toolbox(scope).tables_described(scope, within, TABLES_TOKENS)
        told = documents_in_full(documents, await self.knowledge.fields(scope, within), tables)
        unchosen = within.model_copy(update={"documents": (), "where": {}})
        others = (
            len(await self.knowledge.in_reach(scope, unchosen)) - len(documents) if unchosen != within else 0
        )
        return f"{told}\n{_NARROWED.format(others)}" if others else told

    async def _tables(self, scope: Scope, within: Within, documents: Collection[str] | None) -> str:
        tables = await self.knowledge.tables(scope, within)
        return (
            tables_briefly(tables)
            if documents is None or any(t.document in documents for t in tables)
            else ""
        )

    async def tools(self, scope: Scope, within: Within) -> dict[str, Tool]:
        """Empty when there is nothing to answer from: no documents, and no tools but the built-in ones."""
        readers, outside = (
            await self.readers(scope, within, self.chat("executor")),
            await self.outside_tools(scope),
        )
        tools = together([*readers, *self.always], outside) if readers or outside else {}
        for name in self.settings.run.preapproved:
            if tools and name not in tools and not await self.has_tool(name, scope.brand):
                raise SettingsError(
                    f"run.preapproved names {name!r}, which is no tool; {did_you_mean(name, tools)}"
                )
        return tools

    async def readers(self, scope: Scope, within: Within, executor: ChatModel) -> list[Tool]:
        """The tools over the store's own documents and tables."""
        if await self.knowledge.is_empty(scope):
            return []
        readable = ReadableDocuments(self.knowledge, within)
        fields = await self.knowledge.fields(scope, within)
        sql = await self._toolbox(scope).tables_tool(scope, within)
        return [
            Lookup(readable, self.models.reader, executor, sql).tool(fields),
            search_tool(readable, fields),
            *(make(readable) for make in (read_tool, open_tool, find_tool, documents_tool)),
            *([sql] if sql else []),
        ]

    async def outside_tools(self, scope: Scope) -> list[Tool]:
        """Those of the brand's settings that `scope` may use, and the program's own."""
        return [*await self._toolbox(scope).tools(partial(self.access.allows, scope)), *self._own_tools]

    async def has_tool(self, name: str, brand: str) -> bool:
        """Whether it is among the outside tools of anyone in the brand."""
        return any(each.name == name for each in await self.outside_tools(self.access.operator(brand)))

    def _toolbox(self, scope: Scope) -> Toolbox:
        settings = self.settings.of_brand(scope.brand)
        owner = scope.brand if scope.brand in self.settings.brands else ""
        if owner not in self._toolboxes:
            self._toolboxes[owner] = Toolbox(
                settings.tools,
                self.http,
                Components.chat(self, "executor"),  # it is shared, so never a model that one run has chosen
                tables=self.knowledge.tables,
                table_database=self.knowledge.table_database,
            )
        return self._toolboxes[owner]

    async def close(self) -> None:
        stores = (self.models, self.http, self.store, self.knowledge)
        async with AsyncExitStack() as stack:
            for part in stores:
                stack.push_async_callback(part.close)
            for toolbox in self._toolboxes.values():
                stack.push_async_callback(toolbox.close)


def _queue(settings: TemporalSettings, store: Store) -> "Queue":
    try:
        from planhop.cluster.queue import Queue
    except ImportError:
        raise missing_extra("[temporal]", "temporal") from None
    return Queue(settings, store)


def _indexers(queue: "Queue", store: Store) -> Workers:
    from planhop.cluster.queue import IndexingQueue

    return Workers(store, IndexingQueue(queue))


def together(built_in: Iterable[Tool], others: Sequence[Tool]) -> dict[str, Tool]:
    """A user's tool takes the place of a built-in one of that name, unless plans depend on that."""
    tools = {each.name: replace(each, built_in=True) for each in built_in}
    taken = tools.keys() & _RESERVED
    for each in others:
        if each.name in taken:
            raise SettingsError(f"two tools are named {each.name}; give yours another name")
        tools[each.name] = each
        taken.add(each.name)
    return tools
