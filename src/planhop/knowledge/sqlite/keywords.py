"""BM25 over FTS5, in a time that does not grow with how common the query's words are.

FTS5 scores every passage that matches. So in a large store the rarest terms choose which passages are scored,
the next rarest only add to those scores, and the commonest, which BM25 all but ignores, are left out.
"""

from collections.abc import Sequence
from itertools import accumulate
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from planhop.knowledge.terms import HEADING_WEIGHT

_MOST_SCORED = 5_000
"""How many passages the terms that choose them may match between them."""
_MOST_SKIMMED = 25_000
"""The same for all the terms that count, as FTS5 walks each one's matches to weigh it."""


def best_matches(db: Connection, terms: Sequence[str], allowed: NDArray[np.int64], k: int) -> list[int]:
    """The `k` best among the passages whose ids, in rising order, are `allowed`."""
    if not terms or not len(allowed):
        return []
    matcher = _Matcher(db, allowed)
    quoted = ['"' + term.replace('"', '""') + '"' for term in terms]
    queries = [_any(quoted)] if len(allowed) <= _MOST_SCORED else _bounded_queries(matcher, quoted, k)
    scored = sorted(pair for query in queries for pair in matcher.best(query, k))
    return list(dict.fromkeys(passage for _, passage in scored))[:k]


def _bounded_queries(matcher: "_Matcher", terms: Sequence[str], k: int) -> list[str]:
    counts = {term: count for term in terms if (count := matcher.count(term, _MOST_SKIMMED))}
    rarest_first = sorted(counts, key=counts.__getitem__)
    totals = list(accumulate(counts[term] for term in rarest_first))
    choosing = rarest_first[: sum(total <= _MOST_SCORED for total in totals)]
    adding = rarest_first[len(choosing) : sum(total < _MOST_SKIMMED for total in totals)]
    queries = []
    if choosing and adding:
        queries = [f"{_any(choosing)} {operator} {_any(adding)}" for operator in ("AND", "NOT")]
    elif choosing:
        queries = [_any(choosing)]
    common = rarest_first[len(choosing) :]
    if common and sum(counts[term] for term in choosing) < k:
        together = " AND ".join(common[:3])
        queries.append(together if matcher.count(together, k) == k else _any(common[:1]))
    return queries


def _any(terms: Sequence[str]) -> str:
    return f"({' OR '.join(terms)})"


class _Matcher:
    """Filters inside the query, by a string with a byte for each id, so that only allowed rows are scored."""

    def __init__(self, db: Connection, allowed: NDArray[np.int64]) -> None:
        self._db = db
        first, last = int(allowed[0]), int(allowed[-1])
        self._values: dict[str, object] = {"first": first, "last": last}
        self._matching = "FROM words WHERE words MATCH :query AND rowid BETWEEN :first AND :last"
        if last - first + 1 > len(allowed):
            flags = np.zeros(last - first + 1, np.uint8)
            flags[allowed - first] = 1
            self._values["flags"] = flags.tobytes()
            self._matching += " AND substr(:flags, rowid - :first + 1, 1) = x'01'"

    def count(self, query: str, most: int) -> int:
        sql = f"SELECT count(*) FROM (SELECT 1 {self._matching} LIMIT {most})"
        return int(self._db.execute(sql, self._values | {"query": query}).fetchone()[0])

    def best(self, query: str, k: int) -> list[tuple[float, int]]:
        """Scores and ids. FTS5 gives a better match a lower score."""
        scores = f"SELECT bm25(words, {HEADING_WEIGHT}, 1) AS score, rowid AS id {self._matching}"
        sql = f"SELECT score, id FROM ({scores} LIMIT {2 * _MOST_SCORED}) ORDER BY score, id LIMIT :k"
        return [tuple(row) for row in self._db.execute(sql, self._values | {"query": query, "k": k})]
