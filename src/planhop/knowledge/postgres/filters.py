"""A `Within` as a condition on the passages `p`."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from planhop.knowledge.within import Within, matcher
from planhop.store.database import Connection


@dataclass(frozen=True)
class Sizes:
    passages: int
    mean_length: float
    version: int
    counted_at: float


@dataclass
class BrandCache:
    """What searches have learned of one brand, until that brand's data changes."""

    brand: str
    version: int
    values: dict[str, list[str]] = field(default_factory=dict)
    """Those of each metadata field."""
    frequencies: dict[str, int] = field(default_factory=dict)
    """How many passages have each stem."""
    sizes: Sizes | None = None
    """These are carried over a change."""


class Filter:
    def __init__(self, db: Connection, known: BrandCache, within: Within) -> None:
        self._db, self._known = db, known
        self.values: dict[str, object] = {"brand": known.brand}
        conditions = ["p.brand = :brand"]
        if within.collections:
            conditions.append(
                f"""p.document IN (SELECT d.id FROM sources s JOIN documents d ON d.source = s.id
                WHERE s.brand = :brand AND s.collection = ANY({self._bind(within.collections)}))"""
            )
        if within.documents:
            conditions.append(self._named(within.documents))
        if within.without:
            conditions.append(f"NOT {self._named(within.without)}")
        conditions += [self._having(name, wanted) for name, wanted in within.where.items()]
        conditions += [
            f"({self._having(name, wanted)} OR NOT {self._having(name)})"
            for name, wanted in within.about.items()
        ]
        self.condition = " AND ".join(conditions)

    def _named(self, names: Sequence[str]) -> str:
        return f"EXISTS (SELECT 1 FROM documents WHERE id = p.document AND name = ANY({self._bind(names)}))"

    def _having(self, name: str, wanted: Sequence[str] | None = None) -> str:
        """Values are matched here, so that they match just as they do in every other index."""
        name = name.lower()
        condition = f"document = p.document AND key = ANY({self._bind([name])})"
        if wanted is not None:
            matching = [*filter(matcher(name, tuple(wanted)), self._values_of(name))]
            condition += f" AND value = ANY({self._bind(matching)})"
        return f"EXISTS (SELECT 1 FROM fields WHERE {condition})"

    def _values_of(self, name: str) -> list[str]:
        known = self._known
        if name not in known.values:
            sql = "SELECT DISTINCT value FROM fields WHERE brand = ? AND key = ?"
            known.values[name] = [value for (value,) in self._db.execute(sql, (known.brand, name))]
        return known.values[name]

    def _bind(self, texts: Sequence[str]) -> str:
        self.values[name := f"list{len(self.values)}"] = list(texts)
        return f":{name}"
