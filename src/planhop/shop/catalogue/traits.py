"""Finds the kinds, colours, sizes and materials that a request asks for or rules out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from planhop.shop.catalogue import lexicon
from planhop.shop.catalogue.filters import Having
from planhop.shop.catalogue.lexicon import longest_at, stem, tokens, word_set
from planhop.shop.catalogue.listings import COLOUR, CONTENT, GENDER, KIND, SIZE
from planhop.shop.catalogue.shelf import SKIN_TYPE, Shelf, Term

_NEGATIONS = word_set("""
    no not non never nothing none neither nor without except excluding exclude avoid avoiding skip minus
    besides apart aside hate dislike allergic allergy allergies dont cannot cant isnt arent doesnt sick tired
""")
_NEGATION_REACHES_OVER = word_set("""
    a an the any anything in of from for to with be is are it want like need wear stand do show me include
    made contain containing contains have has too very really fan keen on into interested big colour
    color colours colors size that that's one ones dark light bright
""")
_JOINS = word_set("or nor and / ,")
_AFTERWARDS = (("free",), ("allergy",), ("is", "out"), ("is", "a", "no"), ("excluded",))
_DOES_NOT_SUIT = word_set("suit work do")
_ALL = word_set("anything everything any all whatever")
_SIZE_CUES = word_set("size sized sz waist w eu")
_MAKES_SMALL = word_set("pack packs fold folds run runs")
_SIZE_LEADS = word_set("in a an wear am i'm")
_ONE_OF = (KIND, COLOUR, SIZE, GENDER)
"""A variant has one of each of these, so two values are alternatives however they are joined."""


@dataclass(frozen=True)
class Hit:
    term: Term
    start: int
    end: int
    negated: bool = False


class Reading:
    """A request's tokens, with the terms among them."""

    def __init__(self, text: str, shelf: Shelf) -> None:
        self._shelf = shelf
        self.tokens = tokens(text)
        self._stems = tuple(map(stem, self.tokens))
        self.hits = self._sensible([*self._negated(self._found())])

    @property
    def filters(self) -> list[Having]:
        filters: list[Having] = []
        for before, hit in zip([None, *self.hits], self.hits, strict=False):
            facet, value = hit.term
            between = self.tokens[before.end : hit.start] if before else ["|"]
            qualified = facet == KIND and not between
            alike = [n for n, f in enumerate(filters) if (f.facet, f.negated) == (facet, hit.negated)]
            if alike and not qualified and (hit.negated or facet in _ONE_OF or {"or", "/"} & {*between}):
                known = filters[alike[-1]]
                filters[alike[-1]] = replace(known, values=tuple(dict.fromkeys([*known.values, value])))
            else:
                filters.append(Having(facet, (value,), hit.negated))
        return [*dict.fromkeys(filters)]

    @property
    def rest(self) -> list[int]:
        """The places of the words that mean something, and that no filter accounts for."""
        taken = {at for hit in self.hits for at in range(hit.start, hit.end)}
        return [
            at
            for at, token in enumerate(self.tokens)
            if at not in taken and token[0].isalpha() and len(token) > 1 and not _is_glue(token)
        ]

    def _found(self) -> Iterator[Hit]:
        at = 0
        while at < len(self.tokens):
            found = longest_at(self._stems, at, self._shelf.terms) or self._size_at(at)
            if found:
                yield Hit(found[0], at, found[1])
            at = found[1] if found else at + 1

    def _size_at(self, at: int) -> tuple[Term, int] | None:
        token, before, after = self.tokens[at], self.tokens[max(0, at - 2) : at], self._stems[at + 1 : at + 2]
        if spelled := longest_at(self._stems, at, lexicon.SIZE_WORDS):
            describes = after == ("pocket",) or bool(_MAKES_SMALL.intersection(before[-1:]))
            return None if "'" in token or describes else (Term(SIZE, spelled[0]), spelled[1])
        if not token[0].isdigit():
            return None
        if after and after[0] in ("ml", "g", "oz"):
            return Term(SIZE, f"{token} {after[0]}"), at + 2
        cued = _SIZE_CUES.intersection([*map(stem, before), *after]) or (before and before[-1] in _SIZE_LEADS)
        is_size = token in self._shelf.sizes or (cued and _SIZE_CUES.intersection([*before, *after]))
        return (Term(SIZE, token), at + 1) if is_size and "spf" not in before else None

    def _negated(self, hits: Iterator[Hit]) -> Iterator[Hit]:
        """A negation reaches the next term, and then runs on through a list of its like."""
        last: Hit | None = None
        for hit in hits:
            between = self.tokens[last.end if last else 0 : hit.start]
            runs_on = (
                last and last.negated and last.term.facet == hit.term.facet and self._lists(between, hit)
            )
            denied = bool(runs_on) or self._is_denied(between, hit.start)
            last = replace(hit, negated=denied)
            yield replace(hit, negated=denied or self._is_denied_afterwards(hit))

    def _lists(self, between: list[str], hit: Hit) -> bool:
        """ "Not black, red or blue" is a list, and "not black, blue please" is not."""
        if between == [","]:
            return hit.end == len(self.tokens) or self.tokens[hit.end] in _JOINS
        return bool(_JOINS.intersection(between) - {","}) and _JOINS.union(["a", "any"]).issuperset(between)

    def _is_denied(self, between: list[str], start: int) -> bool:
        for distance, token in enumerate(reversed(between), 1):
            earlier = self.tokens[max(0, start - distance - 2) : start - distance]
            if _is_negation(token) or (token == "but" and _ALL.intersection(earlier)):
                return earlier[-1:] != ["why"]
            if earlier[-1:] and (earlier[-1], token) in _TWO_WORD_NEGATIONS:
                return True
            if token not in _NEGATION_REACHES_OVER:
                break
        return False

    def _is_denied_afterwards(self, hit: Hit) -> bool:
        after = self._stems[hit.end : hit.end + 3]
        unsuited = len(after) > 1 and _is_negation(after[0]) and after[1] in _DOES_NOT_SUIT
        return unsuited or any(after[: len(each)] == each for each in _AFTERWARDS)

    def _sensible(self, hits: list[Hit]) -> list[Hit]:
        """Less the words that only look like terms: a "short dress", a "large bag", a "quick dry tee"."""
        things = [hit for hit in hits if hit.term.facet == KIND and not hit.negated]
        plain = [hit for hit in things if self.tokens[hit.end - 1] not in lexicon.ALSO_ADJECTIVES]
        heads = [hit for hit in plain or things if not any(self._modifies(hit, other) for other in things)]
        asked = {hit.term.value for hit in heads}
        index = self._shelf.index
        has_sizes = bool((index.is_sized & (index.kinds.any_of(asked) if asked else True)).any())
        has_contents = bool(self._shelf.contents)

        def stands(hit: Hit) -> bool:
            facet = hit.term.facet
            if facet == SIZE and hit.term.value in lexicon.LETTER_SIZES:
                return has_sizes or "size" in self.tokens
            if facet == SKIN_TYPE:
                return "skin" in self.tokens or len(self.tokens) <= 2
            if facet == KIND and not hit.negated:
                return hit in heads and self._stems[hit.end : hit.end + 1] not in (("sleeve",), ("sleeved",))
            return facet != CONTENT or has_contents or hit.negated

        return [*filter(stands, hits)]

    def _modifies(self, hit: Hit, other: Hit) -> bool:
        """As in "sweater dress". In "eco friendly hoodie" both are kinds of one product, and both hold."""
        both = {hit.term.value, other.term.value}
        return hit.end == other.start and not self._shelf.index.kinds.all_of(both).any()


_TWO_WORD_NEGATIONS = {
    ("other", "than"),
    ("rather", "than"),
    ("instead", "of"),
    ("free", "of"),
    ("free", "from"),
}


def _is_negation(token: str) -> bool:
    return token in _NEGATIONS or token.endswith("n't")


def _is_glue(token: str) -> bool:
    return (
        token in lexicon.FILLER or _is_negation(token) or token in _SIZE_CUES or token in ("free", "rather")
    )
