"""Nearest passages by pgvector: through an HNSW graph, or exactly where few are in reach."""

from collections.abc import Iterable

from planhop.knowledge.postgres.filters import Filter
from planhop.store.database import Connection

_WIDEST = 4000
"""That pgvector can index. Wider vectors are scanned."""
_LEAST_EXPLORED, _MOST_EXPLORED = 100, 1000


def as_text(vector: Iterable[float]) -> str:
    return f"[{','.join(f'{value:.5g}' for value in vector)}]"


def has_graph(db: Connection, width: int) -> bool:
    return width > _WIDEST or bool(db.execute("SELECT to_regclass(?)", [f"nearest_{width}"]).fetchone()[0])


def make_graph(db: Connection, width: int) -> None:
    if width <= _WIDEST:  # `has_graph` may not yet see one that another process has just made
        db.execute(
            f"""CREATE INDEX IF NOT EXISTS nearest_{width} ON vectors
            USING hnsw ((vector::halfvec({width})) halfvec_cosine_ops) WHERE vector_dims(vector) = {width}"""
        )


def nearest(db: Connection, vector: list[float], embedder: str, where: Filter, k: int) -> list[int]:
    width = len(vector)
    distance = f"v.vector::halfvec({width}) <=> :vector::halfvec({width})"
    values = where.values | {"embedder": embedder, "vector": as_text(vector), "k": k}

    def by(order: str) -> list[int]:
        sql = f"""
            SELECT p.id, {order} AS distance FROM vectors v JOIN passages p USING (brand, digest)
            WHERE v.embedder = :embedder AND vector_dims(v.vector) = {width} AND {where.condition}
            ORDER BY distance LIMIT :k"""
        return [passage for passage, _ in sorted(db.execute(sql, values), key=lambda row: (row[1], row[0]))]

    explored = min(max(2 * k, _LEAST_EXPLORED), _MOST_EXPLORED)
    db.execute(f"SET LOCAL hnsw.ef_search = {explored}; SET LOCAL hnsw.iterative_scan = relaxed_order")
    found = by(distance)
    # The graph gives up on a filter that few pass. The sum hides it from the planner.
    return found if len(found) == k else by(f"({distance}) + 0")
