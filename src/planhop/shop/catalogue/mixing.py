"""Ingredients that don't mix, by the shop's own rules."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from planhop.core.errors import UnreadableFileError
from planhop.core.evidence import Evidence
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.roles.draft import as_sentence
from planhop.shop.catalogue.inventory import Inventory
from planhop.shop.catalogue.lexicon import phrase
from planhop.shop.catalogue.listings import Listing
from planhop.shop.catalogue.presentation import said, source
from planhop.shop.catalogue.sheet import naming, read_sheet
from planhop.shop.wording import listed

_COLUMNS = ("ingredient", "avoid with", "advice")


@dataclass(frozen=True)
class Rule:
    sides: tuple[tuple[str, ...], tuple[str, ...]]
    """The names that each of the two ingredients goes by."""
    advice: str
    source: Evidence


@dataclass(frozen=True)
class Applied:
    """A product, or a bare ingredient."""

    name: str
    ingredients: tuple[str, ...]
    listing: Listing | None = None

    def has(self, names: Sequence[str]) -> str:
        return next((name for name in names if any(_holds(each, name) for each in self.ingredients)), "")

    @property
    def sources(self) -> tuple[Evidence, ...]:
        return (source(self.listing, ", ".join(self.ingredients)),) if self.listing else ()


def read_rules(path: Path) -> list[Rule]:
    with naming(path):
        sheet = read_sheet(
            path,
            lambda columns: all(name in columns for name in _COLUMNS),
            f"it has no header; start it with the line {','.join(_COLUMNS)}",
        )
        rules = []
        for row in sheet.rows:
            one, other, advice = map(row.get, _COLUMNS)
            if not (_names(one) and _names(other)):
                raise UnreadableFileError(f"row {row.number} lacks an ingredient; name one in both columns")
            text = f"{one} with {other}: {advice}"
            place, title = f"row {row.number}", "Ingredient guide"
            cited = Evidence(kind="row", document=path.name, location=place, title=title, text=text)
            rules.append(Rule((_names(one), _names(other)), advice, cited))
        if not rules:
            raise UnreadableFileError("it has no rules; add a row for each pair that doesn't mix")
    return rules


def _names(cell: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in re.split("[;|]", cell) if phrase(name))


def _holds(text: str, name: str) -> bool:
    return f" {' '.join(phrase(name))} " in f" {' '.join(phrase(text))} "


def ingredient_named(text: str, rules: Sequence[Rule], inventory: Inventory) -> Applied | None:
    """One that the rules or the products know, by its whole name or the start of it."""
    known = [*(name for rule in rules for side in rule.sides for name in side), *sorted(inventory.contents)]
    said_ = phrase(text)
    fits = [name for name in known if said_ and phrase(name)[: len(said_)] == said_]
    name = next((each for each in fits if phrase(each) == said_), fits[0] if fits else "")
    return Applied(name, (name,)) if name else None


def can_they_mix(applied: Sequence[Applied], rules: Sequence[Rule]) -> Outcome:
    names = listed(each.name for each in applied)
    clashes = [*_clashes(applied, rules)] if len(applied) > 1 else [*_cautions(applied[0], rules)]
    unlisted = [each.name for each in applied if not each.ingredients]
    gap = (
        [Statement(f"I have no ingredients for {listed(unlisted)}, so I can't tell there.")]
        if unlisted
        else []
    )
    if clashes or gap:
        return said(*clashes, *gap, found=bool(clashes))
    sources = tuple(cited for each in applied for cited in each.sources)
    return said(
        Statement(
            f"Our guidance lists no clash {'between' if len(applied) > 1 else 'for'} {names}.", sources
        ),
        Statement("If your skin is sensitive, start one at a time."),
    )


def _clashes(applied: Sequence[Applied], rules: Sequence[Rule]) -> Iterator[Statement]:
    for pair in combinations(applied, 2):
        for rule in rules:
            for one, other in (pair, pair[::-1]):
                if (ours := one.has(rule.sides[0])) and (theirs := other.has(rule.sides[1])):
                    both = [
                        f"{e.name} ({has})" if e.listing else e.name
                        for e, has in ((one, ours), (other, theirs))
                    ]
                    sources = (*one.sources, *other.sources, rule.source)
                    yield Statement(f"Don't use {listed(both)} at the same time.", sources, "paragraph")
                    yield from [Statement(as_sentence(rule.advice), (rule.source,))] if rule.advice else []
                    break


def _cautions(applied: Applied, rules: Sequence[Rule]) -> Iterator[Statement]:
    for rule in rules:
        for ours, theirs in (rule.sides, rule.sides[::-1]):
            if applied.has(ours):
                text = f"Don't use {applied.name} with {listed(theirs, 'or')}. {rule.advice}"
                yield Statement(text.strip(), (*applied.sources, rule.source), "bullet")
                break
