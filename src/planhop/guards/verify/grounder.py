"""Holding each sentence of an answer against its evidence: by rule where rules can tell, else by a model."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import log1p

from planhop.core.errors import InputError
from planhop.core.evidence import Evidence, Span
from planhop.core.text import sentence_spans, words
from planhop.guards.verify.parsing import ParsedText, bare, claim_in, stem, stems
from planhop.guards.verify.rules import holders, mismatch
from planhop.guards.verify.statements import Sources, Statement, statements_of
from planhop.models.encoders import Entailer, Entailment

MAX_SOURCE, MAX_RESPONSE = 500_000, 50_000
PREMISE_STATEMENTS = 3
PREMISE_WORDS = 90

# The model is sure-footed on a short claim, and on one that keeps close to its premise's words.
SHORT_TERMS, LEAST_ENTAILED = 5, 0.05
CLOSE_TERMS, MOST_CONTRADICTED = 2, 0.7

# Otherwise doubt is a weighted sum, fitted by benchmarks/grounding.py.
WEIGHTS = {"new_words": 0.92, "terms": -0.67, "unentailed": 0.81}
DOUBT_LIMIT = 0.9

_BEST, _WORST = Entailment(1, 0, 0), Entailment(0, 0, 1)


@dataclass(frozen=True)
class Support:
    supported: bool
    reason: str = ""
    """Why not, worded for a rewrite."""
    sources: tuple[Evidence, ...] = ()
    """Up to three pieces, each quoting its supporting sentences. None for a sentence that claims nothing."""


@dataclass(frozen=True, eq=False)
class Case:
    """A sentence that the rules could not settle."""

    claim: ParsedText
    premise: list[Statement]
    new_words: list[str]
    """Those that are nowhere in the evidence."""

    @property
    def pair(self) -> tuple[str, str]:
        """What the entailment model reads."""
        parts: list[str] = []
        for evidence, statements in _by_evidence(self.premise).items():
            unsaid = self.claim.terms.difference(*(each.parsed.stems for each in statements))
            about = [evidence.title] if evidence.title else []
            for parsed in (parsed for each in statements for parsed in each.about):
                if unsaid & parsed.stems:
                    about.append(parsed.text)
                    unsaid -= parsed.stems
            parts += [f"{', '.join(dict.fromkeys(about))}:"] if about else []
            parts += [_excerpt(each.prose, self.claim) for each in statements]
        return " ".join(parts), self.claim.text

    def features(self, entailment: Entailment) -> dict[str, float]:
        return {
            "new_words": log1p(len(self.new_words)),
            "terms": log1p(len(self.claim.terms)),
            "unentailed": 1 - entailment.entailed,
        }

    def refuted(self, entailment: Entailment) -> bool:
        """Whether the model's word alone is enough to fail it."""
        beyond = self.claim.terms.difference(*(each.stems for each in self.premise))
        if len(beyond) <= CLOSE_TERMS and entailment.contradicted > MOST_CONTRADICTED:
            return True
        short = len(self.claim.terms) <= SHORT_TERMS and not self.claim.terms <= self.premise[0].stems
        return short and entailment.entailed < LEAST_ENTAILED

    def holds(self, entailment: Entailment) -> bool:
        doubt = sum(WEIGHTS[name] * value for name, value in self.features(entailment).items())
        return doubt <= DOUBT_LIMIT and not self.refuted(entailment)

    @property
    def needs_model(self) -> bool:
        return self.holds(_BEST) != self.holds(_WORST)


class Grounder:
    def __init__(self, entailer: Entailer) -> None:
        self._entailer = entailer
        self._statements_of = lru_cache(maxsize=64)(statements_of)  # an answer's sentences share evidence

    async def check(self, sentence: str, evidence: Sequence[Evidence]) -> Support:
        (support,) = await self._check_all([sentence], evidence)
        return support

    async def unsupported(self, source: str, response: str) -> list[Span]:
        """The sentences of `response` that `source`, which is prose or JSON, does not support."""
        if len(source) > MAX_SOURCE or len(response) > MAX_RESPONSE:
            raise InputError(
                f"a source may have {MAX_SOURCE:,} characters and a response {MAX_RESPONSE:,}; split this one"
            )
        spans = sentence_spans(response)
        sentences = [response[start:end] for start, end in spans]
        supports = await self._check_all(sentences, [Evidence(document="source", text=source)])
        return [span for span, support in zip(spans, supports, strict=True) if not support.supported]

    async def _check_all(self, sentences: Sequence[str], evidence: Sequence[Evidence]) -> list[Support]:
        def examine_all() -> list[Support | Case]:
            sources = Sources([each for piece in evidence for each in self._statements_of(piece)])
            return [examine(sentence, sources) for sentence in sentences]

        findings = await asyncio.to_thread(examine_all)
        cases = [each for each in findings if isinstance(each, Case) and each.needs_model]
        judged = await self._entailer.judge([case.pair for case in cases]) if cases else []
        said = dict(zip(cases, judged, strict=True))
        return [
            _verdict(each, said.get(each, _BEST)) if isinstance(each, Case) else each for each in findings
        ]


def examine(sentence: str, sources: Sources) -> Support | Case:
    """All that can be said without a model."""
    claim = claim_in(sentence)
    if claim is None:
        return Support(True)
    if copied := _copied(sentence, sources):
        return Support(True, sources=(copied,))
    if reason := mismatch(claim, sources):
        return Support(False, reason)
    if whole := _cut_from(claim, sources):
        return Support(True, sources=(whole,))
    premise = sources.premise(claim, PREMISE_STATEMENTS)
    if not premise and claim.figures:  # a figure alone, written another way
        premise = holders(claim.figures[0], claim, sources)[:1]
    if not premise:
        return Support(False, "the evidence says nothing of this")
    unknown = claim.terms - sources.stems
    new = {stem(word): word for word in words(claim.text) if stem(word) in unknown}
    return Case(claim, premise, list(new.values()))


def _copied(sentence: str, sources: Sources) -> Evidence | None:
    """The statement, or the run of statements, that `sentence` repeats word for word."""
    plain = bare(sentence).rstrip(".").casefold()
    for n, first in enumerate(sources.statements):
        if first.plain and plain.startswith(first.plain):
            for last in sources.statements[n : n + PREMISE_STATEMENTS]:
                run = first.evidence.quoting((first.span[0], last.span[1]))
                same = first.plain == plain or bare(run.quote).rstrip(".").casefold() == plain
                if same and last.evidence is first.evidence:
                    return run
    return None


def _cut_from(claim: ParsedText, sources: Sources) -> Evidence | None:
    """The statement that `claim` is a part of, unless a negation was cut off with the rest."""
    part = re.compile(rf"(?<![\w-]){re.escape(claim.text.rstrip('.').casefold())}(?![\w-])")
    for each in sources.statements:
        if (found := part.search(each.plain)) and not ParsedText(each.plain[: found.start()]).negative:
            return each.evidence.quoting(each.span)
    return None


def _verdict(case: Case, entailment: Entailment) -> Support:
    if case.holds(entailment):
        return Support(True, sources=_quotes(case))
    if entailment.contradicted > 0.5 or not case.new_words:
        return Support(False, f'the evidence only says: "{case.pair[0]}"')
    return Support(False, f"the evidence says nothing of: {', '.join(case.new_words[:6])}")


def _excerpt(text: str, claim: ParsedText) -> str:
    """A very long sentence is cut to the stretch that shares most with the claim."""
    pieces = text.split()
    starts = range(0, max(1, len(pieces) - PREMISE_WORDS // 2), PREMISE_WORDS // 2)
    windows = [" ".join(pieces[start : start + PREMISE_WORDS]) for start in starts]
    return max(windows, key=lambda window: len(ParsedText(window).stems & claim.terms))


def _by_evidence(statements: list[Statement]) -> dict[Evidence, list[Statement]]:
    grouped: dict[Evidence, list[Statement]] = {}
    for each in statements:
        grouped.setdefault(each.evidence, []).append(each)
    return {evidence: sorted(group, key=lambda each: each.span) for evidence, group in grouped.items()}


def _quotes(case: Case) -> tuple[Evidence, ...]:
    """Neighbouring sentences make one quote. A statement that adds just one common word is not cited."""
    key = stems(" ".join(case.claim.names)) | case.claim.digits
    wanted = case.claim.terms | key
    cited: list[Statement] = []
    for each in case.premise:
        added, wanted = wanted & each.stems, wanted - each.stems
        if not cited or len(added) > 1 or added & key or each.evidence.kind != "passage":
            cited.append(each)
    quotes: list[Evidence] = []
    for evidence, group in _by_evidence(cited).items():
        spans = [group[0].span]
        for start, end in (each.span for each in group[1:]):
            spans.append((spans.pop()[0] if start - spans[-1][1] <= 2 else start, end))
        quotes += map(evidence.quoting, spans)
    return tuple(quotes)
