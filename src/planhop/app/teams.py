"""Puts each brand's team together, from its shop, its settings and the program's own agents."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any

from planhop.app.components import Components, together
from planhop.core.errors import InputError, PlanhopError, SettingsError, did_you_mean
from planhop.core.evidence import Evidence
from planhop.core.plan import READ
from planhop.core.scope import Scope
from planhop.core.text import content_words
from planhop.core.tool import Tool
from planhop.engine.resources import Member, Noting, Resources, Team, as_tool
from planhop.engine.team.drafts import in_place_of
from planhop.knowledge.indexing.crawling import is_site
from planhop.knowledge.indexing.watching import at_hand
from planhop.knowledge.within import Within
from planhop.memory.vectors import SqlVectors
from planhop.roles.consent import Consent
from planhop.roles.team.agent import HUMAN_TRANSFER, REFUSAL, Agent, Delivery, Writer
from planhop.roles.team.agent_planner import AgentPlanner
from planhop.roles.team.personal import PersonalGate, PersonalReader
from planhop.roles.team.planner import TeamPlanner
from planhop.roles.team.reader import Reader
from planhop.roles.team.refusal import refusal_agent
from planhop.roles.team.reviewer import TeamReviewer
from planhop.roles.team.rewording import Rewording
from planhop.roles.team.router import Router
from planhop.roles.team.settings import AgentSettings, TeamSettings
from planhop.roles.team.tasks import Tasks
from planhop.shop.teaching.agent import Tutor
from planhop.shop.teaching.teaching import Teaching
from planhop.tools.function import tool
from planhop.tools.teamwork import SAY_TOOL, hand_off_tool, notes_tool
from planhop.tools.user import remember_tool

if TYPE_CHECKING:
    from planhop.shop.shop import Shop

LESSONS = 2000
"""The latest that a brand's team goes by."""
_EVERY_BRAND = "(built in)"
_RETRIEVED = 8
_EXAMPLE_REPLIES = 2
_LOOK_AGAIN_SECONDS = 60

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Roster:
    agents: Mapping[str, Agent]
    router: Router
    look_again_at: float
    """For a shop whose products were out of reach, or not there yet. Otherwise never."""


class Teams:
    """`agents` are the program's own, and join the team of every brand."""

    def __init__(self, components: Components, agents: Iterable[Agent]) -> None:
        self._components, self._own = components, tuple(agents)
        self._gate = PersonalGate(components.models.embedder, SqlVectors(components.store, _EVERY_BRAND))
        self._refusal = partial(refusal_agent, facts=components.memory.facts)
        self._shops: dict[str, Shop] = {}
        self._rosters: dict[str, _Roster] = {}
        self._opening: dict[str, asyncio.Lock] = {}
        self._crawls: list[asyncio.Task[None]] = []

    def has_team(self, brand: str) -> bool:
        settings = self._components.settings.of_brand(brand)
        return bool(self._own or settings.team.agents or settings.shop)

    def shop(self, brand: str) -> Shop:
        from planhop.shop.services import Services
        from planhop.shop.shop import Shop

        components = self._components
        if (settings := components.settings.of_brand(brand).shop) is None:
            raise InputError(
                "there is no shop; add a [shop] table to the settings, and name them with --config"
            )
        if brand not in self._shops:
            lent = (
                components.knowledge,
                components.memory,
                components.models,
                components.chat("solver"),
                components.http,
            )
            voice = components.settings.of_brand(brand).team.voice
            self._shops[brand] = Shop(settings, Services(brand, components.store, *lent, voice))
        return self._shops[brand]

    async def checked(self, scope: Scope) -> dict[str, Agent]:
        """The brand's agents, or the first mistake in them. Nothing is stored."""
        settings = self._components.settings.of_brand(scope.brand)
        of_shop = self.shop(scope.brand).declared if settings.shop else []
        agents = _declared([*of_shop, *self._own], settings.team, self._refusal)
        for agent in agents.values():
            await self._tools_of(agent, scope)
        return agents

    async def open(self, brand: str) -> None:
        """Does what the first message would: reads the products and indexes the documents."""
        await self._roster(brand)

    async def resources(self, scope: Scope, within: Within) -> Resources:
        components, roster = self._components, await self._roster(scope.brand)
        agents, router = roster.agents, roster.router
        settings = components.settings.of_brand(scope.brand).team
        voice, guidance = await self._voice(scope.brand), await self._tutor(scope.brand).guidance()
        reader, tasks = Reader(agents, voice), Tasks(components.memory, components.journal)
        members = {
            name: await self._member(each, agents, reader, scope, within, voice, guidance)
            for name, each in agents.items()
        }
        personal, facts = (
            PersonalReader(components.chat("executor", agents[REFUSAL].model)),
            components.memory.facts,
        )
        noting = Noting(self._gate, personal, facts, remember_tool(facts))
        return replace(
            components.resources_with(
                {name: as_tool(agent) for name, agent in agents.items()}, scope, within
            ),
            planner=TeamPlanner(components.chat("planner"), router, reader, tasks, agents),
            reviewer=TeamReviewer(components.chat("reviewer"), router, agents),
            team=Team(members, router, noting, Consent(components.chat("planner")), settings.assist),
        )

    async def deliver(self, delivery: Delivery) -> str:
        """The text that arrived. Most drafts need no taking: their reader finds them in the conversation."""
        brand = delivery.scope.brand
        of_shop = self.shop(brand).declared if self._components.settings.of_brand(brand).shop else []
        agent = next((each for each in (*of_shop, *self._own) if each.name == delivery.draft.agent), None)
        return await agent.deliver(delivery) if agent and agent.deliver else delivery.text

    def direct_agents(self, brand: str) -> set[str]:
        of_shop = self.shop(brand).declared if self._components.settings.of_brand(brand).shop else []
        return {each.name for each in (*of_shop, *self._own) if each.direct}

    async def erase(self, scope: Scope) -> None:
        """What the brand's shop keeps of this user: sign-ins, tickets, leads, reviews and photos."""
        from planhop.shop.erasure import erase_stored

        await erase_stored(self._components.store, scope)
        await Teaching(self._components.knowledge, scope).erase()
        if self._components.settings.of_brand(scope.brand).shop:
            await self.shop(scope.brand).erase(scope)

    async def prune(self, brand: str, days: float) -> None:
        from planhop.shop.checks.store import CheckStore

        await CheckStore(self._components.store, brand).prune(time.time() - days * 24 * 3600)

    async def close(self) -> None:
        for crawl in self._crawls:
            if crawl.cancel():
                await asyncio.wait([crawl])
        await asyncio.gather(*(shop.close() for shop in self._shops.values()))

    async def _roster(self, brand: str) -> _Roster:
        async with self._opening.setdefault(brand, asyncio.Lock()):
            if brand not in self._rosters:
                roster = await self._new_roster(brand)
                operator = self._components.access.operator(brand)
                await self._add_documents(self._components.settings.of_brand(brand).team, operator)
                await self._tutor(brand).index()
                self._rosters[brand] = roster
                return roster
        is_outdated = brand in self._shops and self._shops[brand].sells_new_kinds()
        if time.monotonic() >= (roster := self._rosters[brand]).look_again_at or is_outdated:
            # First, so that other messages don't wait for a platform that is still down.
            self._rosters[brand] = replace(roster, look_again_at=time.monotonic() + _LOOK_AGAIN_SECONDS)
            if (fresh := await self._new_roster(brand)).look_again_at == math.inf:
                self._rosters[brand] = fresh
        return self._rosters[brand]

    async def _new_roster(self, brand: str) -> _Roster:
        components, settings = self._components, self._components.settings.of_brand(brand)
        tutor = self._tutor(brand)
        of_shop = [*map(tutor.teach, await self.shop(brand).agents() if settings.shop else [])]
        if components.dry_run:  # later replies depend on an open ticket, and a copy's inbox is its own
            filing = (each for agent in of_shop if agent.name == HUMAN_TRANSFER for each in agent.tools)
            components.contained += tuple(each.call for each in filing if isinstance(each, Tool))
        agents = _declared([*of_shop, *self._own], settings.team, self._refusal)
        lessons = partial(
            tutor.lessons, partial(components.memory.lessons.of_brand, Scope(brand=brand), LESSONS)
        )
        router = Router(
            [*agents.values()], components.models.embedder, lessons, SqlVectors(components.store, brand)
        )
        is_whole = not settings.shop or self.shop(brand).kinds_sold
        return _Roster(agents, router, math.inf if is_whole else time.monotonic() + _LOOK_AGAIN_SECONDS)

    async def _add_documents(self, settings: TeamSettings, scope: Scope) -> None:
        """A site whose pages are stored is crawled meanwhile, except for checks, which must see one state."""
        components = self._components
        for collection, paths in settings.documents.items():
            roots = {each.root for each in await components.index.sources(scope, collection)}
            stored = [each for each in map(str, paths) if is_site(each) and each in roots]
            stored = [] if components.dry_run else stored
            await self._add([each for each in map(str, paths) if each not in stored], scope, collection)
            if stored:
                self._crawls.append(asyncio.create_task(self._crawl(stored, scope, collection)))

    async def _crawl(self, sites: Sequence[str], scope: Scope, collection: str) -> None:
        try:
            await self._add(sites, scope, collection)
        except PlanhopError as error:
            _logger.warning("the pages of %s stay as they were last read: %s", collection, error)

    async def _add(self, paths: Sequence[str], scope: Scope, collection: str) -> None:
        """One unreadable page does not close the shop, but whoever runs it is told."""
        knowledge = self._components.knowledge
        if await knowledge.documents(scope, collection):  # nor does a source that is down for now
            report = await knowledge.add([await at_hand(paths)], scope, collection=collection)
        else:
            report = await knowledge.add(paths, scope, collection=collection)
        for skipped in (each for each in report.skipped if each.failed):
            _logger.warning("%s is left out of %s: %s", skipped.name, collection, skipped.reason)

    async def _member(
        self,
        agent: Agent,
        agents: Mapping[str, Agent],
        reader: Reader,
        scope: Scope,
        within: Within,
        voice: str,
        guidance: str,
    ) -> Member:
        components = self._components
        readable = (c for c in agent.knowledge if components.access.allows(scope, c))
        collections = tuple(c for c in readable if not within.collections or c in within.collections)
        within = within.model_copy(update={"collections": collections})
        executor, solver = components.chat("executor", agent.model), components.chat("solver", agent.model)
        tools = await components.readers(scope, within, executor) if collections else []
        if agent.builds_on and not any(each.name == READ for each in tools):
            tools.append(notes_tool(agent.builds_on))
        colleagues = {name: agents[name].purpose for name in (*agent.handoffs, REFUSAL) if name != agent.name}
        manner = partial(self._manner, agent, scope)
        own = [
            *await self._tools_of(agent, scope),
            *(agent.writing_tools(Writer(solver, manner)) if agent.writing_tools else ()),
            hand_off_tool(colleagues, offered=executor.capable),
            *[SAY_TOOL] * bool(agent.menu),
        ]
        resources = components.resources_with(
            together([*tools, *components.always], own), scope, within, agent, manner
        )
        resources = replace(
            resources,
            planner=AgentPlanner(
                agent, executor, resources.planner, reader, Tasks(components.memory, components.journal)
            ),
            solver=replace(resources.solver, guidance=partial(self._voice, scope.brand)),
            preapproved=(*resources.preapproved, *agent.preapproved),
        )
        retrieve = partial(self._retrieve, scope, within) if collections else None
        rewording = Rewording(solver, voice, guidance)
        return Member(agent, resources, retrieve, rewording, writes_replies=solver.capable)

    async def _tools_of(self, agent: Agent, scope: Scope) -> list[Tool]:
        named = any(isinstance(each, str) for each in agent.tools)
        known = {each.name: each for each in await self._components.outside_tools(scope)} if named else {}
        for name in (each for each in agent.tools if isinstance(each, str)):
            if name not in known and not await self._components.has_tool(name, scope.brand):
                raise SettingsError(
                    f"the agent {agent.name} names {name!r}, which is no tool; {did_you_mean(name, known)}"
                )
        tools = (each if isinstance(each, Tool) else known.get(str(each)) for each in agent.tools)
        return [*filter(None, tools)]

    async def _retrieve(self, scope: Scope, within: Within, query: str) -> tuple[Evidence, ...]:
        knowledge = self._components.knowledge
        narrowed = await knowledge.narrow(query, scope, within)
        passages = await knowledge.search(query, scope, k=_RETRIEVED, within=narrowed, depth=_RETRIEVED)
        return tuple(passage.as_evidence() for passage in passages)

    async def _manner(self, agent: Agent, scope: Scope, request: str) -> str:
        lessons, asked = (
            await self._components.memory.lessons.of_brand(scope, LESSONS),
            set(content_words(request)),
        )
        written = [each for each in reversed(lessons) if each.agent == agent.name and each.reply]
        written.sort(key=lambda lesson: -len(asked & set(content_words(lesson.request))))
        examples = [
            f"Staff answered “{each.request}” so; take the manner, and none of the facts:\n{each.reply}"
            for each in written[:_EXAMPLE_REPLIES]
        ]
        voice, solver = await self._voice(scope.brand), self._components.chat("solver", agent.model)
        precedence = await self._tutor(scope.brand).precedence(agent, capable=solver.capable)
        parts = [voice and f"Voice: {voice}", agent.instructions, precedence, *examples]
        return "\n\n".join(filter(None, parts))

    async def _voice(self, brand: str) -> str:
        voice = self._components.settings.of_brand(brand).team.voice
        return f"{voice}\n{await self._tutor(brand).guidance()}".strip()

    def _tutor(self, brand: str) -> Tutor:
        return Tutor(self._components.knowledge, Scope(brand=brand))


def _declared(
    given: Sequence[Agent], settings: TeamSettings, refusal_for: Callable[[Sequence[Agent]], Agent]
) -> dict[str, Agent]:
    agents: dict[str, Agent] = {}
    for agent in given:
        if agents.setdefault(agent.name, agent) is not agent:
            raise SettingsError(f"two agents are named {agent.name}; rename one")
    for name, amendment in settings.agents.items():
        if name != REFUSAL:
            agents[name] = _amended(agents.get(name) or Agent(name=name, purpose=""), amendment)
    if settings.assist and HUMAN_TRANSFER in agents:  # a person is reading already
        agents |= {each.name: each for each in in_place_of(agents.pop(HUMAN_TRANSFER))}
        for name, agent in agents.items():
            agents[name] = replace(agent, handoffs=[to for to in agent.handoffs if to != HUMAN_TRANSFER])
    declared = agents.pop(REFUSAL, None)
    refusal = replace(refusal_for([*agents.values()]), examples=declared.examples if declared else ())
    agents[REFUSAL] = _amended(refusal, settings.agents.get(REFUSAL, AgentSettings()))
    _check(agents)
    return {
        name: replace(agent, tools=[t if isinstance(t, str | Tool) else tool(t) for t in agent.tools])
        for name, agent in agents.items()
    }


def _amended(agent: Agent, settings: AgentSettings) -> Agent:
    changes: dict[str, Any] = {
        field: (*getattr(agent, field), *value) if isinstance(value, tuple) else value
        for field, value in settings
        if value
    }
    return replace(agent, **changes)


def _check(agents: Mapping[str, Agent]) -> None:
    for agent in agents.values():
        if not agent.purpose.strip():
            raise SettingsError(f"the agent {agent.name} has no purpose; say in a few words what it is for")
        if not (agent.tools or agent.knowledge or agent.builds_on):
            raise SettingsError(f"the agent {agent.name} has nothing to go by; give it tools or knowledge")
        for name in (*agent.handoffs, *agent.builds_on):
            if name not in agents:
                raise SettingsError(
                    f"the agent {agent.name} names {name!r}, which is no agent; {did_you_mean(name, agents)}"
                )
    try:
        TopologicalSorter({name: agent.builds_on for name, agent in agents.items()}).prepare()
    except CycleError as error:
        circle = " and ".join(sorted(set(error.args[1])))
        raise SettingsError(f"the agents {circle} build on each other; remove one builds_on") from None
