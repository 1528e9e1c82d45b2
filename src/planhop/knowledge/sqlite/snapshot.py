"""What a search keeps in memory of one brand, until that brand's data changes."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from sqlite3 import Connection

import numpy as np
import simsimd
from numpy.typing import NDArray

from planhop.knowledge.index import IndexState
from planhop.knowledge.within import Within, matcher

Mask = NDArray[np.bool_]
_MATCHES_KEPT = 16


def quantize(vectors: NDArray[np.float32]) -> NDArray[np.int8]:
    """Each row gets the whole range of a byte. Its scale is not kept, as a cosine does not depend on it."""
    largest = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    quantized: NDArray[np.int8] = np.rint(vectors * (127 / largest)).astype(np.int8)
    return quantized


class Snapshot:
    """Arrays with one place for each passage, in the order of their ids. Used on the database's thread."""

    def __init__(self, db: Connection, brand: str, state: IndexState) -> None:
        self.state = state
        self._db = db
        self._brand = brand
        rows = db.execute("SELECT id, document FROM passages WHERE brand = ?", [brand])
        pairs = np.fromiter((value for row in rows for value in row), np.int64).reshape(-1, 2)
        self.ids, self._documents = pairs[np.argsort(pairs[:, 0])].T.copy()
        self._values: dict[str, dict[str, list[int]]] = {}
        self._matched: dict[tuple[str, ...], Mask] = {}
        """The latest few, as each ranking of a search asks the same."""
        self._places, self._data = np.empty(0, np.intp), bytearray()
        self._last: tuple[int, bytes] = 0, b""
        """The row and the digest of the last vector that was read."""

    def nearest(self, vector: NDArray[np.float32], within: Within, k: int) -> list[int]:
        places, matrix = self._vectors()
        allowed = self.allowed(within)[places]
        k = min(k, int(np.count_nonzero(allowed)))
        if not k:
            return []
        distances = np.asarray(simsimd.cdist(quantize(vector[np.newaxis]), matrix, metric="cosine"))[0]
        distances = np.where(allowed, distances, np.inf)
        best = np.flatnonzero(distances <= np.partition(distances, k - 1)[k - 1])
        # Ties go by reading order, since vectors are stored in any order.
        order = np.lexsort((places[best], distances[best]))
        nearest: list[int] = self.ids[places[best[order[:k]]]].tolist()
        return nearest

    def _vectors(self) -> tuple[NDArray[np.intp], NDArray[np.int8]]:
        """The places of the passages that have a vector, and those vectors."""
        if len(self._places) < self._embeddable:
            self._read_new_vectors()
        return self._places, np.frombuffer(self._data, np.int8).reshape(max(len(self._places), 1), -1)

    @cached_property
    def _embeddable(self) -> int:
        sql = "SELECT count(digest) FROM passages WHERE brand = ?"
        return int(self._db.execute(sql, [self._brand]).fetchone()[0])

    def _read_new_vectors(self) -> None:
        """Those that follow their passages come after the last one read, unless a vacuum has moved it."""
        if not self._db.execute(
            "SELECT 1 FROM vectors WHERE rowid = ? AND digest = ?", self._last
        ).fetchone():
            self._places, self._data, self._last = self._places[:0], bytearray(), (0, b"")
        ids, data, last = [], bytearray(self._data), self._last
        for passage, vector, row, digest in self._db.execute(
            """SELECT p.id, v.vector, v.rowid, v.digest FROM vectors v NOT INDEXED
            CROSS JOIN passages p ON p.brand = v.brand AND p.digest = v.digest
            WHERE v.rowid > ? AND v.brand = ? AND v.embedder = ?""",  # file order is much the fastest
            [last[0], self._brand, self.state.embedder],
        ):
            ids.append(passage)
            data += vector
            last = row, digest
        self._places = np.concatenate([self._places, np.searchsorted(self.ids, ids)])
        self._data, self._last = data, last

    def allowed(self, within: Within) -> Mask:
        mask = np.ones(len(self.ids), np.bool_)
        if within.collections:
            mask &= self._in_collections(within.collections)
        if within.documents:
            mask &= self._named(within.documents)
        if within.without:
            mask &= ~self._named(within.without)
        for field, wanted in within.where.items():
            mask &= self._having(field, wanted)
        for field, wanted in within.about.items():
            mask &= self._having(field, wanted) | ~self._of(self._documents_by_value(field).values())
        return mask

    def _in_collections(self, collections: Sequence[str]) -> Mask:
        return self._of(self._documents_by_collection.get(name, []) for name in collections)

    @cached_property
    def _documents_by_collection(self) -> dict[str, list[int]]:
        return _grouped(
            self._db.execute(
                """SELECT s.collection, d.id FROM sources s JOIN documents d ON d.source = s.id
                WHERE s.brand = ?""",
                [self._brand],
            )
        )

    def _named(self, names: Sequence[str]) -> Mask:
        rows = self._db.execute(
            "SELECT id FROM documents WHERE brand = ? AND name IN (SELECT value FROM json_each(?))",
            [self._brand, json.dumps(names)],
        )
        return self._of([[row["id"] for row in rows]])

    def _having(self, field: str, wanted: Sequence[str]) -> Mask:
        if (key := (field, *wanted)) not in self._matched:
            if len(self._matched) >= _MATCHES_KEPT:
                del self._matched[next(iter(self._matched))]
            matches, by_value = matcher(field, tuple(wanted)), self._documents_by_value(field)
            self._matched[key] = self._of(found for value, found in by_value.items() if matches(value))
        return self._matched[key]

    def _documents_by_value(self, field: str) -> dict[str, list[int]]:
        field = field.lower()
        if field not in self._values:
            rows = self._db.execute(
                """SELECT item.value, d.id FROM documents d, json_each(d.metadata) item
                WHERE d.brand = ? AND item.key = ?""",
                [self._brand, field],
            )
            self._values[field] = _grouped(rows)
        return self._values[field]

    def _of(self, groups: Iterable[list[int]]) -> Mask:
        """The passages of the documents in any of `groups`."""
        return np.isin(self._documents, [document for group in groups for document in group])


def _grouped(pairs: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for key, document in pairs:
        groups[key].append(document)
    return dict(groups)
