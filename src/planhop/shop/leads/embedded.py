"""The place for leads that needs no vendor."""

from planhop.core.errors import ToolError
from planhop.core.scope import Scope
from planhop.shop.leads.consent import Consent
from planhop.shop.leads.store import Lead
from planhop.store.database import Row, Schema, Store

_VERSION_1 = (
    """CREATE TABLE leads (
            position INTEGER PRIMARY KEY, brand TEXT NOT NULL, user TEXT NOT NULL, id TEXT NOT NULL,
            data TEXT NOT NULL, consent TEXT, UNIQUE (brand, user, id))""",
)
SCHEMA = Schema("leads", (_VERSION_1,))
_ONE = "brand = ? AND user = ? AND id = ?"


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
