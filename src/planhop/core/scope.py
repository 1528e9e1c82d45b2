"""Whose data a call may touch."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Final, Literal

from planhop.core.record import Record

EVERYONE: Final = "everyone"
ALL = "*"
"""The operator's grant."""
_PRIVATE = "private:"

Readers = Literal["everyone"] | tuple[str, ...]
AccessTable = Literal["everyone"] | Mapping[str, Readers]


class Scope(Record):
    """Set by code, never by a model. Knowledge belongs to a brand; runs and memory to a user of it."""

    brand: str = "default"
    user: str = "default"
    granted: frozenset[str] = frozenset()
    """The limited collections and tools that the user's groups open. `Access` works them out."""

    @property
    def owner(self) -> "Scope":
        """The same user in no group. Use it as the key of what is theirs whatever they may read."""
        return Scope(brand=self.brand, user=self.user)


def private_collection(scope: Scope) -> str:
    return _PRIVATE + scope.user


def is_private(collection: str) -> bool:
    return collection.startswith(_PRIVATE)


@dataclass(frozen=True)
class Access:
    """Who may read which collection. In a brand with a table, one that it does not name is the operator's.

    A tool's table in the settings, such as `tools.files`, counts as a collection of that name.
    """

    table_of: Callable[[str], AccessTable | None] = lambda _: None
    """`None` where the settings say nothing of access."""

    def scope(self, user: str, brand: str, groups: Iterable[str] = ()) -> Scope:
        held = {groups} if isinstance(groups, str) else set(groups)
        granted = (name for name, readers in self.limited(brand).items() if not held.isdisjoint(readers))
        return Scope(brand=brand, user=user, granted=frozenset(granted))

    def operator(self, brand: str = "default", user: str = "default") -> Scope:
        """For whoever has the store itself, and for the work that the settings ask for."""
        return Scope(brand=brand, user=user, granted=frozenset([ALL] if self.has_table(brand) else []))

    def has_table(self, brand: str) -> bool:
        return isinstance(self.table_of(brand), Mapping)

    def limited(self, brand: str) -> dict[str, tuple[str, ...]]:
        table = self.table_of(brand)
        named = table.items() if isinstance(table, Mapping) else ()
        return {name: readers for name, readers in named if isinstance(readers, tuple)}

    def allows(self, scope: Scope, collection: str) -> bool:
        if is_private(collection):
            return collection == private_collection(scope)
        return self.table_of(scope.brand) is None or self.covers(scope, [collection])

    def widens(self, brand: str, limited: str, other: str) -> bool:
        """Whether a copy in `other` of a file of a limited collection would gain readers."""
        table, groups = self.table_of(brand), self.limited(brand)
        if limited not in groups or not isinstance(table, Mapping):
            return False
        return table.get(other) == EVERYONE or not set(groups.get(other, ())) <= set(groups[limited])

    def covers(self, scope: Scope, granted: Iterable[str]) -> bool:
        """Whether `scope` may see what was made with those grants, which may quote any of them."""
        table = self.table_of(scope.brand) or {}
        if isinstance(table, str) or ALL in scope.granted:
            return True
        return all(name in scope.granted or table.get(name) == EVERYONE for name in granted)


NO_LIMITS = Access()
