"""Checks the settings, the team, the store and the models. It downloads nothing, and makes no store."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Awaitable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

from planhop.app.components import Components
from planhop.app.sources.refresher import Refresher
from planhop.app.teams import Teams
from planhop.core.errors import PlanhopError
from planhop.core.record import Record
from planhop.core.scope import Scope, is_private
from planhop.knowledge.indexing.files import list_sources, read_bytes
from planhop.knowledge.readers import read
from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.within import EVERYTHING
from planhop.models.library import ModelStatus
from planhop.tools.settings import ToolSettings
from planhop.tools.toolbox import Toolbox

Area = Literal["settings", "team", "shop", "store", "sources", "workers", "models"]

_KEEPS_FAILING = 3
_LAST_RESORT: dict[Area, str] = {
    "settings": "correct that setting",
    "team": "correct that setting",
    "shop": "correct that setting, or the file that it names",
    "store": "restore the store from a backup, or choose another folder with --store",
    "sources": "mend the source, and the server tries it again",
    "workers": "check the [temporal] settings",
    "models": "check the model's name in the settings, or choose another with --model",
}


class Check(Record):
    """One finding. A `note` needs nothing mended yet; a `problem` does."""

    area: Area
    state: Literal["ok", "note", "problem"]
    text: str
    mend: str = ""

    @classmethod
    def failed(cls, area: Area, message: str, subject: str = "") -> Self:
        """From an error's message, which ends with its mend."""
        cause, _, mend = message.rpartition("; ")
        text = f"{subject}: {cause or message}" if subject else cause or message
        return cls(area=area, state="problem", text=text, mend=mend if cause else _LAST_RESORT[area])


async def examine(components: Components, scope: Scope, teams: Teams | None = None) -> list[Check]:
    place = components.store.location
    fault = await (
        asyncio.to_thread(_fault_of_folder, place) if isinstance(place, Path) else _unreachable(components)
    )
    if fault and fault.state == "note" and components.settings.knowledge.indices:
        fault = None  # they need no store, but do need checking
    store = [fault] if fault else await _store(components, scope)
    # Each on its own, so that one broken tool does not hide the next.
    tools = [
        await _tool(components, *each) for each in components.settings.of_brand(scope.brand).tools.each()
    ]
    valid = Check(area="settings", state="ok", text="valid")
    if not fault and all(check.state != "problem" for check in (*store, *tools)):
        valid = await _failure("settings", components.tools(scope, EVERYTHING)) or valid  # names across tools
    teams = teams or Teams(components, ())
    team = await _team(components, teams, scope) if teams.has_team(scope.brand) else []
    if team:  # it stocks the store by itself, at first use
        store = [check for check in store if check.state != "note" or "planhop add" not in check.mend]
    statuses = await components.models.check()
    models = _models(statuses)
    if team and all(check.state != "problem" for check in team):
        needed = [each for each in statuses if each.part in ("solver", "embedder", "reranker")]
        team += await _policy(components, scope, is_ready=all(each.state == "ready" for each in needed))
    sources = [] if fault else await _sources(components, teams, scope)
    return [valid, *tools, *team, *store, *sources, *await _workers(components), *models]


async def _failure(area: Area, work: Awaitable[object]) -> Check | None:
    try:
        await work
    except PlanhopError as error:
        return Check.failed(area, str(error))
    return None


async def _tool(components: Components, name: str, settings: ToolSettings) -> Check:
    toolbox = Toolbox(settings, components.http, components.models.chat("executor"))
    try:
        tools = await toolbox.tools()
    except PlanhopError as error:
        return Check.failed("settings", str(error), name)
    finally:
        await toolbox.close()
    return Check(area="settings", state="ok", text=f"{name} gives {', '.join(tool.name for tool in tools)}")


async def _team(components: Components, teams: Teams, scope: Scope) -> list[Check]:
    settings = components.settings.of_brand(scope.brand)
    try:
        agents = await teams.checked(scope)
    except PlanhopError as error:
        return [Check.failed("team", str(error))]
    checks = [Check(area="team", state="ok", text=", ".join(agents))]
    for collection, paths in settings.team.documents.items():
        faults = await asyncio.to_thread(list, _unreadable(paths, components.settings.knowledge.limits))
        readable = Check(area="team", state="ok", text=f"the documents of {collection} can be read")
        has_files = any(isinstance(path, Path) for path in paths)  # nothing is downloaded
        checks += [Check.failed("team", fault, collection) for fault in faults] or [readable] * has_files
    for collection in sorted({name for each in agents.values() for name in each.knowledge}):
        if collection not in settings.team.documents and not await _holds(components, scope, collection):
            mend = f"name them in [team.documents], or run `planhop add PATH --collection {collection}`"
            checks.append(Check(area="team", state="note", text=f"{collection} has no documents", mend=mend))
    return [*checks, *(await _shop(teams, scope) if settings.shop else [])]


def _unreadable(paths: Sequence[Path | str], limits: ReadLimits) -> Iterator[str]:
    try:
        listing = list_sources([str(path) for path in paths if isinstance(path, Path)])
    except PlanhopError as error:
        yield str(error)
        return
    yield from (f"{each.name}: {each.reason}" for each in listing.skipped if each.failed)
    for found in listing.found.values():
        try:
            list(read(read_bytes(found.key, limits), found.name, limits))
        except PlanhopError as error:
            yield str(error) if found.name in str(error) else f"{found.name}: {error}"


async def _holds(components: Components, scope: Scope, collection: str) -> bool:
    indices = components.settings.knowledge.indices.items()
    if any((each.brand, each.collection or name) == (scope.brand, collection) for name, each in indices):
        return True
    with suppress(PlanhopError):  # a broken store is reported as such
        place = components.store.location
        is_there = not isinstance(place, Path) or any(place.glob("*.db"))
        return is_there and bool(await components.knowledge.documents(scope, collection))
    return False


async def _shop(teams: Teams, scope: Scope) -> list[Check]:
    from planhop.shop.health import findings

    return [
        Check.failed("shop", text)
        if state == "problem"
        else Check(area="shop", state=state, text=text, mend=mend)
        for state, text, mend in await findings(teams.shop(scope.brand))
    ]


async def _policy(components: Components, scope: Scope, *, is_ready: bool) -> list[Check]:
    """A model's reading may be wrong, so what it finds is a note."""
    from planhop.shop.health import disagreements
    from planhop.shop.setup.policy import indexed_pages, stated_terms, text_of_files
    from planhop.shop.support.help_pages import HELP

    settings = components.settings.of_brand(scope.brand)
    pages = settings.team.documents.get(HELP)
    if not (pages and settings.shop and "order_management" in settings.shop.agents):
        return []
    unread = Check(
        area="shop",
        state="note",
        text="the help pages were not compared with the rules",
        mend="run `planhop doctor` again once the models work",
    )
    if not is_ready:
        return [unread]
    try:
        knowledge, limits = components.knowledge, components.settings.knowledge.limits
        if all(isinstance(each, Path) for each in pages):
            text = await asyncio.to_thread(list, text_of_files(map(str, pages), limits))
        elif await _holds(components, scope, HELP):
            text = await indexed_pages(knowledge, scope)
        else:
            return [unread.model_copy(update={"mend": "run `planhop doctor` again once they are indexed"})]
        stated = await stated_terms(
            text, components.models.embedder, knowledge.score, components.chat("solver")
        )
    except PlanhopError:
        return [unread]
    return [
        Check(
            area="shop", state="note", text=f"the help pages {what}", mend=f"mend them, or shop.orders.{name}"
        )
        for what, name in disagreements(stated, settings.shop.orders)
    ] or [Check(area="shop", state="ok", text="the model finds nothing in the help pages against the rules")]


def _fault_of_folder(store: Path) -> Check | None:
    nearest = next(path for path in (store, *store.absolute().parents) if os.access(path, os.F_OK))
    if not nearest.is_dir():
        return Check.failed("store", f"{nearest} is not a folder; choose another with --store")
    if not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        return Check.failed("store", f"can't write to {nearest}; change its permissions, or use --store")
    if nearest != store or not any(store.glob("*.db")):
        return Check(area="store", state="note", text=f"none yet at {store}", mend="run `planhop add PATH`")
    return None


async def _unreachable(components: Components) -> Check | None:
    return await _failure("store", components.journal.owner(""))


async def _sources(components: Components, teams: Teams, scope: Scope) -> list[Check]:
    """By what the server recorded. None of them is read."""
    try:
        standings = await Refresher(components, teams, [scope.brand]).standings(scope)
    except PlanhopError as error:
        return [Check.failed("sources", str(error))]
    checks = []
    for each in (each for each in standings if each.tried):
        if not each.failure:
            checks.append(
                Check(area="sources", state="ok", text=f"{each.name} was refreshed at the last try")
            )
            continue
        times = "at the last try" if each.failures == 1 else f"{each.failures} times in a row"
        check = Check.failed("sources", each.failure, f"{each.name} failed {times}")
        keeps_failing = each.state != "partial" and each.failures >= _KEEPS_FAILING
        checks.append(check if keeps_failing else check.model_copy(update={"state": "note"}))
    return checks


async def _workers(components: Components) -> list[Check]:
    if components.queue is None:
        return []
    try:
        workers = await components.queue.workers()
    except PlanhopError as error:
        return [Check.failed("workers", str(error))]
    if not workers:
        return [Check.failed("workers", "none has asked for work lately; start `planhop worker`")]
    return [Check(area="workers", state="ok", text=f"{workers} asked for work in the last few minutes")]


async def _store(components: Components, scope: Scope) -> list[Check]:
    checks = []
    for finding in await components.knowledge.check(scope):
        empty = finding.problem == "the store is empty"
        state: Literal["note", "problem"] = "note" if empty else "problem"
        checks.append(Check(area="store", state=state, text=finding.problem, mend=finding.mend))
    if not checks:
        documents = len(await components.knowledge.documents(scope))
        text = f"{components.settings.store} is whole and up to date (documents: {documents:,})"
        checks.append(Check(area="store", state="ok", text=text))
        checks += await _unnamed(components, scope)
    for name, opening in (
        ("journal", components.journal.runs(scope, 1)),
        ("memory", components.memory.facts.list(scope)),
    ):
        opens = Check(area="store", state="ok", text=f"the {name} opens")
        checks.append(await _failure("store", opening) or opens)
    return checks


async def _unnamed(components: Components, scope: Scope) -> list[Check]:
    """A slip in `[access]` closes a collection, which nobody but the operator can tell."""
    table = components.access.table_of(scope.brand)
    if not isinstance(table, Mapping):
        return []
    held = await components.index.collections(scope)
    return [
        Check(area="store", state="note", text=f"only you can read {name}", mend="name it in [access]")
        for name in held
        if name not in table and not is_private(name)
    ]


def _models(statuses: Sequence[ModelStatus]) -> list[Check]:
    uses = defaultdict(list)
    for status in statuses:
        uses[status.name, status.state, status.detail].append(status.part)
    checks = []
    for (name, state, detail), users in uses.items():
        subject = f"{name} ({', '.join(users)})" if name else ", ".join(users)
        if state == "failed":
            checks.append(Check.failed("models", detail, subject))
        elif state == "ready":
            checks.append(Check(area="models", state="ok", text=f"{subject}: {detail}"))
        else:
            mend = "be online the first time that it is used; it works offline afterwards"
            checks.append(Check(area="models", state="note", text=f"{subject}: not downloaded", mend=mend))
    return checks
