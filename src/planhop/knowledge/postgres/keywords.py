"""BM25 over PostgreSQL's full text, whose own ranking takes no heed of how rare a word is.

The rarest terms choose which passages are scored, and all terms count in the score.
"""

import math
import time
from collections.abc import Sequence
from itertools import accumulate

from planhop.knowledge.postgres.filters import BrandCache, Filter, Sizes
from planhop.knowledge.terms import HEADING_WEIGHT
from planhop.store.database import Connection

_MOST_SCORED = 2_000
_MOST_COUNTED = 25_000
"""A term that is commoner than this weighs as if it were just so common."""
_MOST_REMEMBERED = 100_000
_RECOUNT_SECONDS = 60
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75

# Marking the query's stems, and then dropping all others, is far quicker than unpacking every stem.
_BEST = f"""
    SELECT p.id, (
        SELECT sum((:weights::float8[])[array_position(:stems::text[], lexeme)] * cardinality(positions) / (
            cardinality(positions)
            + {_SATURATION} * (1 - {_LENGTH_WEIGHT} + {_LENGTH_WEIGHT} * p.length / :mean::float8)))
        FROM unnest(ts_filter(setweight(p.words, 'A', :stems::text[]), ARRAY['A']::"char"[]))
    ) AS score
    FROM (
        SELECT id, words, length FROM passages p WHERE words @@ :query::tsquery AND {{where}} LIMIT :most
    ) AS p ORDER BY score DESC, id LIMIT :k"""


def words_of(heading: str, body: str) -> tuple[str, int]:
    """The text for `to_tsvector`, and the passage's length."""
    return " ".join([heading] * HEADING_WEIGHT + [body]), len(heading.split()) + len(body.split())


def best_matches(db: Connection, terms: Sequence[str], known: BrandCache, where: Filter, k: int) -> list[int]:
    stems = db.execute("SELECT tsvector_to_array(to_tsvector('terms', ?))", [" ".join(terms)]).fetchone()[0]
    counts = {stem: count for stem, count in _frequencies(db, stems, known).items() if count}
    if not counts:
        return []
    passages, mean = _sizes(db, known)
    stems = sorted(counts, key=counts.__getitem__)
    weights = [max(math.log((passages - counts[stem] + 0.5) / (counts[stem] + 0.5)), 1e-6) for stem in stems]
    values = where.values | {"stems": stems, "weights": weights, "mean": mean, "most": _MOST_SCORED, "k": k}
    scores: dict[int, float] = {}
    for query in _queries(stems, [counts[stem] for stem in stems]):
        scores.update(db.execute(_BEST.format(where=where.condition), values | {"query": query}).fetchall())
        if len(scores) >= k:
            break
    return sorted(scores, key=lambda passage: (-scores[passage], passage))[:k]


def _queries(rarest_first: Sequence[str], counts: Sequence[int]) -> list[str]:
    """Each is tried only if those before it have found too little."""
    quoted = [*map(_quoted, rarest_first)]
    few = sum(total <= _MOST_SCORED for total in accumulate(counts))
    rare, common = quoted[:few], quoted[few:]
    return [*filter(None, dict.fromkeys([" | ".join(rare), " & ".join(common[:3]), " | ".join(common)]))]


def _quoted(stem: str) -> str:
    return "'" + stem.replace("\\", "\\\\").replace("'", "''") + "'"


def _frequencies(db: Connection, stems: Sequence[str], known: BrandCache) -> dict[str, int]:
    counts = {stem: count for stem in stems if (count := known.frequencies.get(stem)) is not None}
    if new := [stem for stem in stems if stem not in counts]:
        sql = """
            SELECT (SELECT count(*) FROM (
                SELECT 1 FROM passages WHERE words @@ query AND brand = ? LIMIT ?) AS found)
            FROM unnest(?::tsquery[]) WITH ORDINALITY AS asked (query, place) ORDER BY place"""
        rows = db.execute(sql, (known.brand, _MOST_COUNTED, [*map(_quoted, new)]))
        counts.update(zip(new, (count for (count,) in rows), strict=True))
        if len(known.frequencies) < _MOST_REMEMBERED:
            known.frequencies.update(counts)
    return {stem: counts[stem] for stem in stems}


def _sizes(db: Connection, known: BrandCache) -> tuple[int, float]:
    """Counting reads every passage, so a large brand that keeps changing is counted once a minute."""
    sizes, now = known.sizes, time.monotonic()
    lasts = sizes and sizes.passages > _MOST_COUNTED and now - sizes.counted_at < _RECOUNT_SECONDS
    if not (sizes and (lasts or sizes.version == known.version)):
        sql = "SELECT count(*), greatest(avg(length), 1)::float8 FROM passages WHERE brand = ?"
        passages, mean = db.execute(sql, [known.brand]).fetchone()
        sizes = known.sizes = Sizes(passages, mean, known.version, now)
    return sizes.passages, sizes.mean_length
