"""Leads, what a place that takes them must do, and the one that needs no vendor, with its CSV export."""

import csv
import io
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Protocol

from planhop.core.errors import ToolError
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.store.database import Row, Schema, Store

_VERSION_1 = (
    """CREATE TABLE leads (
            position INTEGER PRIMARY KEY, brand TEXT NOT NULL, user TEXT NOT NULL, id TEXT NOT NULL,
            data TEXT NOT NULL, consent TEXT, UNIQUE (brand, user, id))""",
)
SCHEMA = Schema("leads", (_VERSION_1,))
_ONE = "brand = ? AND user = ? AND id = ?"

_COLUMNS = "email name customer user request at subscribed consent_question consent_reply consent_at"
# Also after a semicolon, where a spreadsheet in much of Europe starts a new cell.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[ "]*[=+\-@＝＋－＠])""")


class Consent(Record):
    """No store subscribes without one."""

    question: str
    reply: str
    at: datetime

    def __str__(self) -> str:
        return f'Asked in chat "{self.question}", they replied "{self.reply}" at {self.at.isoformat()}'


class Lead(Record):
    """One request to be contacted."""

    id: str
    email: str
    name: str = ""
    customer: str = ""
    """The signed-in customer whose address it is. Without one, nothing proves whose it is."""
    request: str
    at: datetime

    @property
    def names(self) -> tuple[str, str]:
        """First and last, for vendors that keep them apart."""
        first, _, last = self.name.partition(" ")
        return first, last


class LeadStore(Protocol):
    """Anyone can type any address, so a lead never changes the name of a contact that is there already."""

    async def save(self, scope: Scope, lead: Lead) -> None:
        """Once for each id. It neither subscribes nor unsubscribes."""

    async def saved(self, scope: Scope, lead: Lead) -> bool: ...

    async def subscribe(self, scope: Scope, lead: Lead, consent: Consent) -> None:
        """Signs a saved lead up for marketing, and records the consent's words and time."""

    async def subscribed(self, scope: Scope, lead: Lead) -> bool: ...


class KeptLead(Lead):
    user: str
    consent: Consent | None


class EmbeddedLeads:
    def __init__(self, store: Store) -> None:
        self._database = store.database(SCHEMA)

    async def save(self, scope: Scope, lead: Lead) -> None:
        sql = "INSERT INTO leads (brand, user, id, data) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
        await self._change(sql, scope.brand, scope.user, lead.id, lead.model_dump_json())

    async def saved(self, scope: Scope, lead: Lead) -> bool:
        return bool(await self._where(_ONE, scope.brand, scope.user, lead.id))

    async def subscribe(self, scope: Scope, lead: Lead, consent: Consent) -> None:
        sql = f"UPDATE leads SET consent = ? WHERE {_ONE}"
        if not await self._change(sql, consent.model_dump_json(), scope.brand, scope.user, lead.id):
            raise ToolError("the lead is no longer there; save it again first")

    async def subscribed(self, scope: Scope, lead: Lead) -> bool:
        return any(each.consent for each in await self._where(_ONE, scope.brand, scope.user, lead.id))

    async def of_brand(self, brand: str) -> list[KeptLead]:
        """Those of all its users, oldest first."""
        return await self._where("brand = ?", brand)

    async def erase(self, scope: Scope) -> None:
        await self._change("DELETE FROM leads WHERE brand = ? AND user = ?", scope.brand, scope.user)
        await self._database.scrub()

    async def _change(self, sql: str, *values: str) -> int:
        return await self._database.write(lambda db: db.execute(sql, values).rowcount, durable=True)

    async def _where(self, condition: str, *values: str) -> list[KeptLead]:
        sql = f"SELECT user, data, consent FROM leads WHERE {condition} ORDER BY position"
        return await self._database.read(lambda db: [_kept(row) for row in db.execute(sql, values)])


def _kept(row: Row) -> KeptLead:
    consent = Consent.model_validate_json(row["consent"]) if row["consent"] else None
    return KeptLead(**dict(Lead.model_validate_json(row["data"])), user=row["user"], consent=consent)


def leads_csv(leads: Iterable[KeptLead]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS.split())
    for lead in leads:
        who = [lead.email, lead.name, lead.customer, lead.user, lead.request, lead.at.isoformat()]
        given = lead.consent
        consent = ["yes", given.question, given.reply, given.at.isoformat()] if given else ["no", "", "", ""]
        writer.writerow(map(_cell, [*who, *consent]))
    return text.getvalue()


def _cell(text: str) -> str:
    return _FORMULA.sub("'", "".join(each if each.isprintable() else " " for each in text))
