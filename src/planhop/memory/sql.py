"""Memory in a store."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence

from planhop.core.scope import NO_LIMITS, Access, Scope
from planhop.memory.conversations import Conversation, Turn
from planhop.memory.facts import Fact, Facts
from planhop.memory.lessons import LearnedPlan, Lesson, ReplyDraft
from planhop.models.encoders import Embedder
from planhop.store.database import Connection, Database, Row, Schema, Store
from planhop.store.grants import columns_of, covered

# Version 1 kept a question's shape as JSON, as `[1, "who", "founded", [0, "name"]]`, with ⟨0⟩ in its plan,
# or "⟨0#⟩" for a number. Each rated shape stays under another origin, and gains a copy with made-up values.
_NAMES = ("Alpha", "Bravo", "Charlie", "Delta", "Echo", "Foxtrot")
_RATED = "origin = 'rated' AND substr(shape, 1, 2) = '[1'"


def _filling_slots() -> Iterator[str]:
    for slot, name in enumerate(_NAMES):
        kinds = {"name": name, "quoted": name, "day": name, "number": 2001 + slot, "year": 2001 + slot}
        fillings = [(f'[{slot}, "{kind}"]', f'"{value}"', value) for kind, value in kinds.items()]
        for old, new, value in (*fillings, (f'[{slot}, "code ', f'"{name} (like ', name)):
            yield f"""UPDATE examples SET shape = replace(shape, '{old}', '{new}'),
                plan = replace(replace(plan, '"⟨{slot}#⟩"', '{value}'), '⟨{slot}⟩', '{value}')
                WHERE replace(shape, '{old}', '') != shape"""


VERSION_2 = (
    f"CREATE TABLE examples AS SELECT * FROM plans WHERE {_RATED}",
    f"UPDATE plans SET origin = 'rated shape' WHERE {_RATED}",
    *_filling_slots(),
    """UPDATE examples SET shape = replace(replace(shape, '"], "', ')", "'), '"]]', ')"]')""",
    """INSERT INTO plans (brand, user, run_id, shape, plan, origin)
        SELECT brand, user, run_id,
            replace(replace(substr(shape, 6, length(shape) - 7), '", "', ' '), ' s ', '''s '), plan, origin
        FROM examples WHERE shape != '[1]' AND replace(plan, '⟨', '') = plan
        ORDER BY position ON CONFLICT DO NOTHING""",
    "DROP TABLE examples",
)


_OWNED = "position INTEGER PRIMARY KEY, brand TEXT NOT NULL, user TEXT NOT NULL, run_id TEXT NOT NULL"
_VERSION_1 = (
    f"""CREATE TABLE turns ({_OWNED}, conversation TEXT NOT NULL, question TEXT NOT NULL,
            standalone_question TEXT NOT NULL, answer TEXT NOT NULL, short_answer TEXT NOT NULL,
            agent TEXT NOT NULL, about TEXT NOT NULL, UNIQUE (brand, user, run_id))""",
    "CREATE INDEX turns_by_conversation ON turns (brand, user, conversation)",
    f"""CREATE TABLE facts ({_OWNED}, id TEXT NOT NULL, subject TEXT NOT NULL, text TEXT NOT NULL,
            embedder TEXT, vector BLOB)""",
    "CREATE INDEX facts_of_user ON facts (brand, user)",
    f"""CREATE TABLE plans ({_OWNED}, shape TEXT NOT NULL, plan TEXT NOT NULL, origin TEXT NOT NULL,
            UNIQUE (brand, user, shape))""",
    f"""CREATE TABLE lessons ({_OWNED}, agent TEXT NOT NULL, request TEXT NOT NULL, reply TEXT NOT NULL,
            UNIQUE (brand, run_id, agent))""",
    f"""CREATE TABLE drafts ({_OWNED}, conversation TEXT, agent TEXT NOT NULL, request TEXT NOT NULL,
            text TEXT NOT NULL, sent TEXT, UNIQUE (brand, run_id))""",
    "CREATE INDEX drafts_unsent ON drafts (brand) WHERE sent IS NULL",
)
_TABLES = ("turns", "facts", "plans", "lessons", "drafts")
_VERSION_3 = tuple(
    f"ALTER TABLE {table} ADD COLUMN granted TEXT NOT NULL DEFAULT ''"
    for table in ("turns", "facts", "plans", "lessons", "drafts")
)
SCHEMA = Schema("memory", (_VERSION_1, VERSION_2, _VERSION_3))
_MINE = "brand = :brand AND user = :user"


class SqlMemory:
    def __init__(self, store: Store, embedder: Embedder, access: Access = NO_LIMITS) -> None:
        self._rows = _Rows(store.database(SCHEMA), access)
        self.conversations = _Conversations(self._rows)
        self.facts = Facts(_FactStore(self._rows), embedder)
        self.plans = _LearnedPlans(self._rows)
        self.lessons = _Lessons(self._rows)
        self.drafts = _Drafts(self._rows)

    async def erase(self, scope: Scope) -> None:
        await self._rows.erase(scope, _TABLES, "TRUE", [{}])

    async def forget_runs(self, runs: Collection[tuple[Scope, str]]) -> None:
        def delete(db: Connection) -> None:
            each = [{"run_id": run_id, **dict(scope)} for scope, run_id in runs]
            for table in ("turns", "drafts"):
                db.executemany(f"DELETE FROM {table} WHERE {_MINE} AND run_id = :run_id", each)

        await self._rows.database.write(delete)


class _Rows:
    """Runs statements with a scope's `:brand`, `:user` and `:granted` bound."""

    def __init__(self, database: Database, access: Access) -> None:
        self.database, self._access = database, access

    async def select(self, scope: Scope, sql: str, rows: str, **values: object) -> list[Row]:
        """In `sql`, `{rows}` stands for those of `rows`, a table with a condition, that the scope may see."""

        def load(db: Connection) -> list[Row]:
            seen, bound = covered(db, self._access, scope, rows, values)
            return db.execute(sql.format(rows=f"{rows} AND {seen}"), bound).fetchall()

        return await self.database.read(load) if self.database.exists else []

    async def change(self, scope: Scope, sql: str, *each: Mapping[str, object]) -> int:
        return await self.database.write(
            lambda db: db.executemany(sql, _bound(scope, each)).rowcount, about=scope.user
        )

    async def replace(self, scope: Scope, delete: str, insert: str, values: Mapping[str, object]) -> None:
        """Unlike an update, it makes the row the latest."""
        [row] = _bound(scope, [values])
        await self.database.write(
            lambda db: [db.execute(sql, row) for sql in (delete, insert)], about=scope.user
        )

    async def erase(
        self, scope: Scope, tables: Sequence[str], where: str, each: Sequence[Mapping[str, object]]
    ) -> int:
        def delete(db: Connection) -> int:
            statements = [f"DELETE FROM {table} WHERE {_MINE} AND {where}" for table in tables]
            return sum(db.executemany(sql, _bound(scope, each)).rowcount for sql in statements)

        if not each or not self.database.exists:
            return 0
        deleted = await self.database.write(delete, durable=True)
        await self.database.scrub()
        return deleted


def _bound(scope: Scope, each: Sequence[Mapping[str, object]]) -> list[dict[str, object]]:
    return [{**values, **columns_of(scope)} for values in each]


class _Conversations:
    def __init__(self, rows: _Rows) -> None:
        self._rows = rows

    async def append(self, scope: Scope, conversation: str, turn: Turn) -> None:
        sql = """
            INSERT INTO turns
                (brand, user, run_id, conversation, question, standalone_question, answer, short_answer,
                 agent, about, granted)
            VALUES (:brand, :user, :run_id, :conversation,
                :question, :standalone_question, :answer, :short_answer, :agent, :about, :granted)
            ON CONFLICT (brand, user, run_id) DO UPDATE SET question = :question,
                standalone_question = :standalone_question, answer = :answer, short_answer = :short_answer,
                agent = :agent, about = :about"""
        await self._rows.change(
            scope, sql, dict(turn, conversation=conversation, about=json.dumps(turn.about))
        )

    async def recent(self, scope: Scope, conversation: str, limit: int) -> Sequence[Turn]:
        sql = """
            SELECT run_id, question, standalone_question, answer, short_answer, agent, about FROM {rows}
            ORDER BY position DESC LIMIT :limit"""
        turns = f"turns WHERE {_MINE} AND conversation = :conversation"
        rows = await self._rows.select(scope, sql, turns, conversation=conversation, limit=max(limit, 0))
        return [Turn(**{**row, "about": json.loads(row["about"])}) for row in reversed(rows)]

    async def list(self, scope: Scope) -> Sequence[Conversation]:
        sql = """
            SELECT id, question AS title, length AS turns FROM turns JOIN (
                SELECT conversation AS id, count(*) AS length, min(position) AS first, max(position) AS last
                FROM {rows} GROUP BY conversation
            ) AS spans ON position = first ORDER BY last DESC"""
        return [Conversation(**row) for row in await self._rows.select(scope, sql, f"turns WHERE {_MINE}")]


class _FactStore:
    def __init__(self, rows: _Rows) -> None:
        self._rows = rows

    async def put(self, scope: Scope, fact: Fact) -> None:
        sql = """
            INSERT INTO facts (brand, user, run_id, id, subject, text, granted)
            VALUES (:brand, :user, :run_id, :id, :subject, :text, :granted)"""
        older = f"DELETE FROM facts WHERE {_MINE} AND subject = :subject"
        await self._rows.replace(scope, older, sql, dict(fact))

    async def list(self, scope: Scope) -> Sequence[Fact]:
        sql = "SELECT id, text, run_id, subject FROM {rows} ORDER BY position"
        return [Fact(**row) for row in await self._rows.select(scope, sql, f"facts WHERE {_MINE}")]

    async def delete(self, scope: Scope, id: str) -> bool:
        return await self._rows.erase(scope, ["facts"], "id = :id", [{"id": id}]) > 0

    async def vectors(self, scope: Scope, embedder: str) -> Mapping[str, bytes]:
        facts = f"facts WHERE {_MINE} AND embedder = :embedder"
        rows = await self._rows.select(scope, "SELECT id, vector FROM {rows}", facts, embedder=embedder)
        return {row["id"]: row["vector"] for row in rows}

    async def put_vectors(self, scope: Scope, embedder: str, vectors: Mapping[str, bytes]) -> None:
        sql = f"UPDATE facts SET embedder = :embedder, vector = :vector WHERE {_MINE} AND id = :id"
        each = [{"id": id, "embedder": embedder, "vector": vector} for id, vector in vectors.items()]
        await self._rows.change(scope, sql, *each)


class _LearnedPlans:
    """The column `shape` holds the question. Rows of another origin are 0.1.0's, and are no longer used."""

    def __init__(self, rows: _Rows) -> None:
        self._rows = rows

    async def save(self, scope: Scope, plan: LearnedPlan) -> None:
        sql = """
            INSERT INTO plans (brand, user, run_id, shape, plan, origin, granted)
            VALUES (:brand, :user, :run_id, :question, :plan, 'rated', :granted)"""
        older = f"DELETE FROM plans WHERE {_MINE} AND shape = :question"
        await self._rows.replace(scope, older, sql, dict(plan))

    async def all(self, scope: Scope) -> Sequence[LearnedPlan]:
        sql = "SELECT shape AS question, plan, run_id FROM {rows} ORDER BY position"
        plans = f"plans WHERE {_MINE} AND origin = 'rated'"
        return [LearnedPlan(**row) for row in await self._rows.select(scope, sql, plans)]

    async def retire(self, scope: Scope, question: str, run_id: str) -> None:
        sql = f"DELETE FROM plans WHERE {_MINE} AND (shape = :question OR run_id = :run_id)"
        await self._rows.change(scope, sql, {"question": question, "run_id": run_id})


class _Lessons:
    def __init__(self, rows: _Rows) -> None:
        self._rows = rows

    async def save(self, scope: Scope, lesson: Lesson) -> None:
        sql = """
            INSERT INTO lessons (brand, user, run_id, agent, request, reply, granted)
            VALUES (:brand, :user, :run_id, :agent, :request, :reply, :granted)
            ON CONFLICT (brand, run_id, agent) DO UPDATE SET request = :request, reply = :reply
            WHERE :reply != '' OR lessons.reply = ''"""
        await self._rows.change(scope, sql, dict(lesson))

    async def retire(self, scope: Scope, run_id: str) -> None:
        await self._rows.change(scope, f"DELETE FROM lessons WHERE {_MINE} AND run_id = :id", {"id": run_id})

    async def of_brand(self, scope: Scope, limit: int) -> Sequence[Lesson]:
        sql = "SELECT run_id, agent, request, reply FROM {rows} ORDER BY position DESC LIMIT :limit"
        rows = await self._rows.select(scope, sql, "lessons WHERE brand = :brand", limit=limit)
        return [Lesson(**row) for row in reversed(rows)]


class _Drafts:
    _SELECT = "SELECT run_id, user, conversation, agent, request, text, sent FROM {rows} ORDER BY position"

    def __init__(self, rows: _Rows) -> None:
        self._rows = rows

    async def save(self, scope: Scope, draft: ReplyDraft) -> None:
        sql = """
            INSERT INTO drafts (brand, user, run_id, conversation, agent, request, text, sent, granted)
            VALUES (:brand, :user, :run_id, :conversation, :agent, :request, :text, :sent, :granted)"""
        older = "DELETE FROM drafts WHERE brand = :brand AND run_id = :run_id"
        await self._rows.replace(scope, older, sql, dict(draft))

    async def get(self, scope: Scope, run_id: str) -> ReplyDraft | None:
        rows = await self._rows.select(
            scope, self._SELECT, "drafts WHERE brand = :brand AND run_id = :id", id=run_id
        )
        return ReplyDraft(**rows[0]) if rows else None

    async def unsent(self, scope: Scope) -> Sequence[ReplyDraft]:
        rows = await self._rows.select(scope, self._SELECT, "drafts WHERE brand = :brand AND sent IS NULL")
        return [ReplyDraft(**row) for row in rows]

    async def mark_sent(self, scope: Scope, run_id: str, text: str) -> bool:
        sql = f"UPDATE drafts SET sent = :text WHERE {_MINE} AND run_id = :id AND sent IS NULL"
        return await self._rows.change(scope, sql, {"id": run_id, "text": text}) > 0

    async def discard(self, scope: Scope, run_id: str) -> None:
        sql = f"DELETE FROM drafts WHERE {_MINE} AND run_id = :id AND sent IS NULL"
        await self._rows.change(scope, sql, {"id": run_id})
