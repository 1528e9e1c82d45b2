"""A copy of one brand's shop in a folder of its own, in which nothing that happens reaches the real one.

The real store is only read. The engine records the copy's writes and does not send them, its e-mail and
tickets go into its folder, and it has no help desk, workers or search cluster to keep up.
"""

import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

from planhop.app.api import Internals, Planhop
from planhop.app.components import Components
from planhop.app.settings import Config, Settings
from planhop.app.teams import LESSONS
from planhop.core.errors import InputError
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.knowledge.chunking import Chunk
from planhop.knowledge.digests import digest_of
from planhop.knowledge.document import Place
from planhop.knowledge.index import Entry, NewDocument, NewPassage, StoredDocument
from planhop.knowledge.indexing.embedding import embed_and_keep, texts_of
from planhop.knowledge.indexing.files import is_file, is_url, resolved
from planhop.knowledge.passage import Passage
from planhop.knowledge.tables import TypedTable
from planhop.memory import vectors
from planhop.models.chat import ChatModel
from planhop.models.library import Models
from planhop.shop import embedded, importing
from planhop.shop.connectors.platforms import platform
from planhop.shop.support.help_pages import HELP
from planhop.shop.teaching import store as teaching
from planhop.shop.teaching.pages import FOLDER
from planhop.store.database import Connection, Schema

R = TypeVar("R", bound=Record)

_COPIED = (embedded.SCHEMA, importing.SCHEMA, platform.SCHEMA, teaching.SCHEMA, vectors.SCHEMA)
_ENCODERS = ("embedder", "reranker", "reader", "entailer")
_CODES = 10_000
"""Many checks may sign the same customer in."""


class _Borrowed(Models):
    """The real shop's, which it goes on using."""

    def __init__(self, models: Models) -> None:
        vars(self).update(vars(models))

    async def close(self) -> None:
        """They are not ours."""


class _OwnChat(Models):
    async def close(self) -> None:
        for model in self._opened.values():
            await model.close()


@asynccontextmanager
async def rehearsal(
    real: Internals, settings: Settings | None, model: str | ChatModel | None, pages: Path | None
) -> AsyncIterator[Internals]:
    live, scope = real.components, real.components.access.operator(real.scope.brand)
    with tempfile.TemporaryDirectory(prefix="planhop-checks-") as folder:
        own = _cut_off(settings or live.settings, scope.brand, Path(folder), pages)
        planhop = Planhop(config=cast("Config", own), model=_models(live, own, model), **real.planhop._given)
        copy = Internals.of(planhop.for_user(real.scope.user, brand=scope.brand))
        components = copy.components
        components.dry_run = True
        async with planhop:
            for schema in _COPIED:
                await _copy_rows(live, components, schema, scope.brand)
            for lesson in await live.memory.lessons.of_brand(scope, LESSONS):
                await components.memory.lessons.save(scope.owner, lesson)
            read = {name for agent in (await copy.teams.checked(scope)).values() for name in agent.knowledge}
            await _copy_documents(live, components, scope, read, only_uploads=bool(pages))
            yield copy


def _cut_off(settings: Settings, brand: str, folder: Path, pages: Path | None) -> Settings:
    of_brand = settings.of_brand(brand)
    if (shop := of_brand.shop) is None:
        raise InputError("those settings have no shop; name a file with a [shop] table")
    team, mail = of_brand.team, shop.orders.mail
    mail = mail and _with(mail, folder=folder / "mail", host="")
    shop = _with(
        shop,
        orders=_with(shop.orders, mail=mail, codes_per_email=_CODES),
        support=_with(shop.support, zendesk=None, chatwoot=None),
    )
    return _with(
        settings,
        store=folder / "store",
        temporal=None,
        telemetry=False,
        knowledge=_with(settings.knowledge, opensearch=None),
        brands={},
        sources={},
        access=settings.access_of(brand),
        tools=of_brand.tools,
        team=_with(team, documents=team.documents | {HELP: (pages,)}) if pages else team,
        shop=shop,
    )


def _with(record: R, **changes: Any) -> R:
    return record.model_copy(update=changes)


def _models(live: Components, settings: Settings, model: str | ChatModel | None) -> Models:
    wanted, models = settings.models, live.models
    if model is None and wanted == live.settings.models:
        return _Borrowed(models)
    same = {n: getattr(models, n) for n in _ENCODERS if getattr(wanted, n) == getattr(models.settings, n)}
    if isinstance(model, str):
        return _OwnChat(_with(wanted, default=model), **same)
    return _OwnChat(wanted, chat=model, **same)


async def _copy_rows(live: Components, copy: Components, schema: Schema, brand: str) -> None:
    source, target = live.store.database(schema), copy.store.database(schema)
    if not source.exists:
        return

    def layout(db: Connection) -> dict[str, list[str]]:
        tables = [row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        columns = {t: [row[1] for row in db.execute(f'PRAGMA table_info("{t}")')] for t in tables}
        return {table: names for table, names in columns.items() if "brand" in names}

    def read(db: Connection) -> dict[str, list[tuple[object, ...]]]:
        sql = {table: f"SELECT {', '.join(names)} FROM {table}" for table, names in columns.items()}
        return {
            table: [
                tuple(row[n] for n in range(len(columns[table])))
                for row in db.execute(f"{select} WHERE brand = ?", [brand])
            ]
            for table, select in sql.items()
        }

    def write(db: Connection) -> None:
        for table, names in columns.items():
            db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})", rows[table])

    columns = await target.read(layout)
    rows = await source.read(read)
    await target.write(write)


async def _copy_documents(
    live: Components, copy: Components, scope: Scope, collections: set[str], *, only_uploads: bool
) -> None:
    """What the settings name is read afresh, and what was taught is indexed afresh. This is the rest."""
    named = live.settings.of_brand(scope.brand).team.documents
    tables, entries = await live.index.tables(scope), []
    for collection in collections:
        roots = [resolved(each) if isinstance(each, Path) else each for each in named.get(collection, ())]
        by_file: defaultdict[str, list[StoredDocument]] = defaultdict(list)
        for document in await live.index.documents(scope, collection):
            by_file[document.metadata["path"]].append(document)
        for source in await live.index.sources(scope, collection):
            is_named = any(map(Path(source.key).is_relative_to, roots))
            is_replaced = only_uploads and collection == HELP and (is_file(source.key) or is_url(source.key))
            if is_named or is_replaced or source.name.startswith(FOLDER):
                continue
            documents = []
            for each in by_file[source.name]:
                passages = [
                    p for p in await live.index.passages(each.name, scope) if p.collection == collection
                ]
                own = (t for t in tables if (t.document, t.collection) == (each.name, collection))
                typed = [TypedTable(t, await live.index.table_rows(t.id, scope) or []) for t in own]
                documents.append(_as_new(each, passages, typed))
            entries.append(Entry(replace(source, digest=""), tuple(documents)))
    async for _ in embed_and_keep(texts_of(entries), copy.index, copy.models.embedder, scope):
        pass
    if entries:
        await copy.index.put(entries, copy.models.embedder.name, scope)


def _as_new(
    document: StoredDocument, passages: Sequence[Passage], tables: Sequence[TypedTable]
) -> NewDocument:
    def new(passage: Passage) -> NewPassage:
        place = Place(passage.page, tuple(filter(None, passage.location.split(" > "))))
        cells = tuple((cell.column, *cell.span) for cell in passage.cells)
        chunk = Chunk(passage.text, place, None, cells, passage.unit)
        context = passage.in_context.removesuffix(passage.text)
        return NewPassage(passage.id, chunk, context, digest_of(passage.in_context))

    name, title = document.name, document.title
    return NewDocument(name, title, (title,), document.metadata, tuple(map(new, passages)), tuple(tables))
