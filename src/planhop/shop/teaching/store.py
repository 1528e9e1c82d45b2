"""What the owner has taught, as it is kept."""

from collections.abc import Callable
from typing import Literal

from planhop.core.record import Record
from planhop.store.database import Connection, Schema, Store

_VERSION_1 = (
    """CREATE TABLE taught (
            brand TEXT, kind TEXT, id TEXT, data TEXT NOT NULL, PRIMARY KEY (brand, kind, id))""",
    "CREATE TABLE versions (brand TEXT PRIMARY KEY, version INTEGER NOT NULL)",
)
SCHEMA = Schema("teaching", (_VERSION_1,))


class Struck(Record):
    """A sentence of the help pages that an answer corrects."""

    sentence: str
    heading: str = ""
    """The one that it stands under."""
    instead: str = ""
    """What still holds of it. Shoppers get this in its place."""


class _Signed(Record):
    id: str
    by: str
    at: float
    """Seconds since the epoch."""


class TaughtAnswer(_Signed):
    question: str
    """Empty once the shopper who asked it has been erased."""
    answer: str
    corrects: tuple[Struck, ...] = ()
    asked_by: str = ""
    """The user from whose conversation the question came."""


class Guidance(_Signed):
    text: str


class Revision(_Signed):
    """A help page that shoppers no longer get as its file has it."""

    change: Literal["edited", "removed", "uploaded"]
    document: str
    place: str
    """Its path below the folder that was added, by which it is known again if that folder moves."""
    title: str
    original: str
    """Its text when the change was made."""
    text: str = ""
    upload: str = ""
    """The document that has taken its place."""


Item = TaughtAnswer | Guidance | Revision


class Taught(Record):
    """All of one brand's, oldest first."""

    version: int = 0
    answers: tuple[TaughtAnswer, ...] = ()
    guidance: tuple[Guidance, ...] = ()
    revisions: tuple[Revision, ...] = ()


_KINDS = ("answers", "guidance", "revisions")
_TYPES: dict[str, type[Item]] = dict(zip(_KINDS, (TaughtAnswer, Guidance, Revision), strict=True))


class TaughtStore:
    def __init__(self, store: Store) -> None:
        self._database = store.database(SCHEMA)
        self._known: dict[str, Taught] = {}

    async def of(self, brand: str) -> Taught:
        """As it is now, whichever process changed it. While nothing has changed, it reads one number."""
        known = self._known.get(brand, Taught())
        if self._database.exists:
            known = self._known[brand] = await self._database.read(lambda db: _read(db, brand, known))
        return known

    async def change(self, brand: str, changed: Callable[[Taught], Taught]) -> None:
        """No other change comes between the reading and the writing. If `changed` raises, none is made."""

        def change(db: Connection) -> None:
            before = _read(db, brand, self._known.get(brand, Taught()))
            after = changed(before)
            for kind in _KINDS:
                old, new = set(getattr(before, kind)), set(getattr(after, kind))
                gone = [(brand, kind, each.id) for each in old - new]
                db.executemany("DELETE FROM taught WHERE brand = ? AND kind = ? AND id = ?", gone)
                rows = [(brand, kind, each.id, each.model_dump_json()) for each in new - old]
                db.executemany("INSERT INTO taught VALUES (?, ?, ?, ?)", rows)
            count = """INSERT INTO versions VALUES (?, 1)
                ON CONFLICT (brand) DO UPDATE SET version = versions.version + 1"""
            db.execute(count, [brand])

        await self._database.write(change, durable=True)

    async def scrub(self) -> None:
        await self._database.scrub()


def _read(db: Connection, brand: str, known: Taught) -> Taught:
    row = db.execute("SELECT version FROM versions WHERE brand = ?", [brand]).fetchone()
    if (version := row[0] if row else 0) == known.version:
        return known
    rows = db.execute("SELECT kind, data FROM taught WHERE brand = ?", [brand]).fetchall()
    items = sorted(((k, _TYPES[k].model_validate_json(data)) for k, data in rows), key=lambda e: e[1].at)
    return Taught.model_validate(
        {"version": version} | {kind: [item for k, item in items if k == kind] for kind in _KINDS}
    )
