"""Saved checks, and the last run of them, which any process can follow."""

import time
from collections.abc import Callable
from typing import Literal, TypeVar

from planhop.core.errors import ConflictError, InputError
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.shop.checks.replies import Difference, Exchange, Response
from planhop.store.database import Connection, Schema, Store

T = TypeVar("T")

_VERSION_1 = (
    """CREATE TABLE checks (
            position INTEGER PRIMARY KEY, brand TEXT NOT NULL, id TEXT NOT NULL, user TEXT NOT NULL,
            data TEXT NOT NULL, UNIQUE (brand, id))""",
    "CREATE TABLE trials (brand TEXT PRIMARY KEY, data TEXT NOT NULL)",
    """CREATE TABLE results (
            brand TEXT, id TEXT, at REAL NOT NULL, data TEXT NOT NULL, PRIMARY KEY (brand, id),
            FOREIGN KEY (brand, id) REFERENCES checks (brand, id) ON DELETE CASCADE)""",
)
SCHEMA = Schema("checks", (_VERSION_1,))

MOST_CHECKS = 200
SILENT_SECONDS = 45
"""A run that has not been heard from for so long has lost its process."""


class SavedCheck(Record):
    id: str
    name: str
    by: str
    at: float
    """When it was saved, or its replies were last accepted, in seconds since the epoch."""
    user: str
    """The shopper, with whom it is erased."""
    conversation: str
    customer: str = ""
    """The id of the customer who was signed in."""
    by_code: bool = False
    """They signed in on the way, with a one-time code."""
    exchanges: tuple[Exchange, ...]


class NewCheck(SavedCheck):
    note: str = ""
    """For whoever saves it: what of the conversation is left out. It is not kept."""


class Compared(Record):
    message: str
    button: str
    expected: Response
    got: Response
    differences: tuple[Difference, ...]
    reworded: bool


class CheckResult(Record):
    id: str
    """The check's."""
    name: str
    verdict: Literal["same", "reworded", "different", "failed"]
    exchanges: tuple[Compared, ...] = ()
    error: str = ""


class Trial(Record):
    """One run of all the checks."""

    id: str
    by: str
    at: float
    against: str = ""
    """What was changed for it. Empty for the shop as it is."""
    total: int
    state: Literal["running", "done", "stopped", "failed"] = "running"
    error: str = ""
    heard_at: float
    results: tuple[CheckResult, ...] = ()


class CheckStore:
    def __init__(self, store: Store, brand: str) -> None:
        self._database, self._brand = store.database(SCHEMA), brand

    async def checks(self) -> list[SavedCheck]:
        return await self._read(self._checks) or []

    async def save(self, check: NewCheck) -> NewCheck:
        """It takes the place of an earlier one of the same conversation."""

        def save(db: Connection) -> NewCheck:
            checks = self._checks(db)
            same = [c.id for c in checks if (c.user, c.conversation) == (check.user, check.conversation)]
            if not same and len(checks) >= MOST_CHECKS:
                raise InputError(f"there are {MOST_CHECKS} checks, which is the most; remove one first")
            saved = check.model_copy(update={"id": same[0]}) if same else check
            db.execute("DELETE FROM checks WHERE brand = ? AND id = ?", (self._brand, saved.id))
            sql = "INSERT INTO checks (brand, id, user, data) VALUES (?, ?, ?, ?)"
            db.execute(sql, (self._brand, saved.id, saved.user, saved.model_dump_json(exclude={"note"})))
            return saved

        return await self._database.write(save, durable=True)

    async def remove(self, check_id: str) -> None:
        sql = "DELETE FROM checks WHERE brand = ? AND id = ?"
        if not await self._database.write(lambda db: db.execute(sql, (self._brand, check_id)).rowcount):
            raise InputError(f"there is no check {check_id!r}; `planhop shop checks` lists them")

    async def accept(self, check_id: str, by: str, trial_id: str | None) -> None:
        def accept(db: Connection) -> None:
            trial = self._trial(db)
            if trial and trial_id not in (None, trial.id):
                raise ConflictError("the checks have been run again meanwhile; look at the new replies first")
            result = next((each for each in (trial.results if trial else ()) if each.id == check_id), None)
            if result is None or result.verdict == "failed":
                raise InputError("that check has no new replies to accept; run the checks first")
            check = next(each for each in self._checks(db) if each.id == check_id)
            pairs = zip(check.exchanges, result.exchanges, strict=True)
            exchanges = tuple(old.model_copy(update={"reply": new.got}) for old, new in pairs)
            check = check.model_copy(update={"exchanges": exchanges, "by": by, "at": time.time()})
            same = {"differences": (), "reworded": False}
            agreed = tuple(
                each.model_copy(update={"expected": each.got, **same}) for each in result.exchanges
            )
            result = result.model_copy(update={"verdict": "same", "exchanges": agreed})
            for table, record in (("checks", check), ("results", result)):
                sql = f"UPDATE {table} SET data = ? WHERE brand = ? AND id = ?"
                db.execute(sql, (record.model_dump_json(), self._brand, check_id))

        await self._database.write(accept, durable=True)

    async def trial(self) -> Trial | None:
        return await self._read(self._trial)

    async def begin(self, trial: Trial) -> None:
        def begin(db: Connection) -> None:
            if (last := self._trial(db)) and last.state == "running":
                raise ConflictError(f"{last.by} is running the checks; wait for that, or stop it")
            db.execute("DELETE FROM results WHERE brand = ?", [self._brand])
            db.execute("DELETE FROM trials WHERE brand = ?", [self._brand])
            db.execute("INSERT INTO trials VALUES (?, ?)", (self._brand, trial.model_dump_json()))

        await self._database.write(begin)

    async def note(self, trial_id: str, **changes: str) -> bool:
        """Shows that the run is alive. False if it has been stopped."""

        def note(db: Connection) -> bool:
            trial = self._heading(db)
            if not (trial and trial.id == trial_id and trial.state == "running"):
                return False
            data = trial.model_copy(update={"heard_at": time.time(), **changes}).model_dump_json()
            db.execute("UPDATE trials SET data = ? WHERE brand = ?", (data, self._brand))
            return True

        return await self._database.write(note)

    async def keep(self, trial_id: str, check: SavedCheck, result: CheckResult) -> None:
        """Not if the check has been erased or saved anew meanwhile."""

        def keep(db: Connection) -> None:
            sql = "SELECT data FROM checks WHERE brand = ? AND id = ?"
            row, trial = db.execute(sql, (self._brand, check.id)).fetchone(), self._heading(db)
            if row and trial and trial.id == trial_id and SavedCheck.model_validate_json(row[0]) == check:
                values = (self._brand, check.id, time.time(), result.model_dump_json())
                db.execute("INSERT INTO results VALUES (?, ?, ?, ?)", values)

        await self._database.write(keep)

    async def erase(self, scope: Scope) -> None:
        await self._delete("checks WHERE brand = ? AND user = ?", scope.user)

    async def prune(self, moment: float) -> None:
        """Results only. Staff chose to keep the checks themselves."""
        await self._delete("results WHERE brand = ? AND at < ?", moment)

    async def _delete(self, rows: str, value: object) -> None:
        def delete(db: Connection) -> bool:
            return db.execute(f"DELETE FROM {rows}", (self._brand, value)).rowcount > 0

        if self._database.exists and await self._database.write(delete):
            await self._database.scrub()

    async def _read(self, work: Callable[[Connection], T]) -> T | None:
        return await self._database.read(work) if self._database.exists else None

    def _checks(self, db: Connection) -> list[SavedCheck]:
        rows = db.execute("SELECT data FROM checks WHERE brand = ? ORDER BY position", [self._brand])
        return [SavedCheck.model_validate_json(row[0]) for row in rows]

    def _heading(self, db: Connection) -> Trial | None:
        row = db.execute("SELECT data FROM trials WHERE brand = ?", [self._brand]).fetchone()
        return Trial.model_validate_json(row[0]) if row else None

    def _trial(self, db: Connection) -> Trial | None:
        if (trial := self._heading(db)) is None:
            return None
        rows = db.execute("SELECT data FROM results WHERE brand = ? ORDER BY at", [self._brand])
        results = tuple(CheckResult.model_validate_json(row[0]) for row in rows)
        is_lost = trial.state == "running" and time.time() - trial.heard_at > SILENT_SECONDS
        return trial.model_copy(update={"results": results, "state": "stopped" if is_lost else trial.state})
