"""The terms for returns and shipping that a model reads in the help pages, each held to its sentence."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Literal, NamedTuple

from planhop.core.errors import BadReplyError
from planhop.core.scope import Scope
from planhop.core.text import fold, sentence_spans, words
from planhop.core.usage import Meter
from planhop.guards.numbers import stated_in
from planhop.knowledge.base import Knowledge
from planhop.knowledge.chunking import chunks
from planhop.knowledge.indexing.files import list_sources, read_bytes
from planhop.knowledge.readers import ReadLimits, read
from planhop.models.asking import ask_text, unfence
from planhop.models.chat import ChatModel, Message, Prompt
from planhop.models.encoders import Embedder
from planhop.roles import prompts
from planhop.roles.excerpts import Score
from planhop.roles.sources import defused
from planhop.shop.countries import country_code, is_named
from planhop.shop.support.help_pages import HELP

_TOPICS = {
    "Within how many days can an item be returned?": "",
    "How much is the fee for a return?": "",
    "How many days does a refund take?": "",
    "Which items are final sale and can't be returned?": '"final_sale"',
    "Is a refund given as store credit?": '"store_credit"',
    "Which countries do you ship to?": '"ships_to" (" " [A-Z] [A-Z])+',
}
"""What is searched for. Where the answer has no figure, with the grammar of its term."""
_MOST_SENTENCES, _LONGEST_SENTENCE, _SHORTLIST = 5000, 400, 16
_PASSAGE_CHARACTERS = 2000
_ALL_READ = 120
"""A capable model reads up to so many sentences, whatever they are about."""
_DAYS_IN = {"return_days": 1, "return_weeks": 7, "return_months": 30}
_FEES = ("return_fee", "return_percent")
_BETWEEN = re.compile(r"\s?[-–—~]\s?| [^\W\d]{1,3} ")
_NONE = "none"
_LINE = re.compile(r"^\W*(\d{1,4})\W+([a-z]+_[a-z]+):?([^|\n]*)\|?(.*)$", re.MULTILINE)

Kind = Literal[
    "return_days", "return_fee", "return_percent", "refund_takes", "final_sale", "store_credit", "ships_to"
]


class Excerpt(NamedTuple):
    heading: str
    text: str

    def __str__(self) -> str:
        return f"[{self.heading}] {self.text}"


class Term(NamedTuple):
    kind: Kind
    value: int | Decimal | str | tuple[str, ...]
    only: str
    """The items or the case that it is limited to, in the page's words."""
    source: Excerpt


def text_of_files(paths: Iterable[str], limits: ReadLimits) -> Iterator[Excerpt]:
    """As it would be indexed. It blocks."""
    for found in list_sources([*paths]).found.values():
        for document in read(read_bytes(found.key, limits), found.name, limits):
            for chunk in chunks(document, _PASSAGE_CHARACTERS, 0):
                yield Excerpt(chunk.location.rpartition(" > ")[2] or document.title, chunk.text)


async def indexed_pages(knowledge: Knowledge, scope: Scope) -> list[Excerpt]:
    return [
        Excerpt(passage.location.rpartition(" > ")[2] or passage.title, passage.text)
        for document in await knowledge.documents(scope, HELP)
        for passage in await knowledge.passages(document.name, scope)
        if passage.collection == HELP
    ]


async def stated_terms(
    pages: Iterable[Excerpt], embedder: Embedder, score: Score, model: ChatModel
) -> list[Term]:
    """A small model is given one sentence at a time, and only the nearest on each topic."""
    sentences = [*{each.text: each for each in _sentences(pages)}.values()][:_MOST_SENTENCES]
    topics: dict[Excerpt, list[str]] = {}
    if sentences and not (model.capable and len(sentences) <= _ALL_READ):
        topics = await _nearest(sentences, embedder, score, 10 if model.capable else 2)
        sentences = [*topics]
    shown = prompts.load("policy", __package__)
    terms: dict[tuple[object, ...], Term] = {}
    for batch in filter(None, [sentences] if model.capable else [[each] for each in sentences]):
        text = "\n".join(f"{number}. {defused(str(each))}" for number, each in enumerate(batch, 1))
        room, grammar = (2000, None) if model.capable else (60, _grammar(batch[0].text, topics[batch[0]]))
        prompt = Prompt((*shown, Message("user", text)), room, stable=len(shown), grammar=grammar)
        reply = unfence((await ask_text(model, prompt, Meter())).text)
        if not ((lines := _LINE.findall(reply)) or words(reply)[:1] == [_NONE]):
            raise BadReplyError(f"{model.name} did not reply in the form asked for; try another model")
        for number, *said in lines:
            if 0 < int(number) <= len(batch) and (term := _checked(batch[int(number) - 1], *said)):
                terms.setdefault((term.kind, term.value, fold(term.only)), term)
    return [*terms.values()]


def _grammar(sentence: str, topics: Sequence[str]) -> str:
    """Only the figures that the sentence has, and of terms without one, those that it was found for."""
    terms = [_TOPICS[topic] for topic in topics if _TOPICS[topic]]
    terms += ['"refund_takes " text'] * bool(stated_in(sentence))
    if figures := sorted(f"{each:f}" for each in _single_figures(sentence)):
        names, values = (" | ".join(map(json.dumps, some)) for some in ([*_DAYS_IN, *_FEES], figures))
        terms.append(f'({names}) " " ({values})')
    return "\n".join(
        [
            f'root ::= "{_NONE}" | line ("\\n" line)? ("\\n" line)?',
            f'line ::= "1 " ({" | ".join(terms)}) (" | " text)?',
            "text ::= [^|\\n]{2,60}",
        ]
    )


def _single_figures(sentence: str) -> set[Decimal]:
    """Not the ends of a range, such as 3-5 or 3 bis 5, which is an estimate and no limit or fee."""
    figures = sorted(stated_in(sentence), key=lambda each: each.span)
    ends = {
        each
        for low, high in pairwise(figures)
        if low.readings < high.readings and _BETWEEN.fullmatch(sentence[low.span[1] : high.span[0]])
        for each in (low, high)
    }
    return {reading for each in figures if each not in ends for reading in each.readings}


def _sentences(pages: Iterable[Excerpt]) -> Iterator[Excerpt]:
    for heading, text in pages:
        spans = (span for span in sentence_spans(text) if span[1] - span[0] <= _LONGEST_SENTENCE)
        yield from (Excerpt(heading[:80], text[slice(*span)]) for span in spans)


async def _nearest(
    sentences: Sequence[Excerpt], embedder: Embedder, score: Score, k: int
) -> dict[Excerpt, list[str]]:
    """Each with the topics that it is near."""
    texts = [f"{each.heading}: {each.text}" for each in sentences]
    likeness = await embedder.embed([*_TOPICS], "query") @ (await embedder.embed(texts, "passage")).T
    chosen: defaultdict[int, list[str]] = defaultdict(list)
    for (topic, wordy), row in zip(_TOPICS.items(), likeness, strict=True):
        near = [int(n) for n in (-row).argsort() if wordy or stated_in(sentences[n].text)]
        near = near[:_SHORTLIST]
        scores = await score(topic, [texts[n] for n in near]) if near else []
        for _, n in sorted(zip(scores, near, strict=True), reverse=True)[:k]:
            chosen[n].append(topic)
    return {sentences[n]: chosen[n] for n in sorted(chosen)}


def _checked(source: Excerpt, name: str, value: str, only: str) -> Term | None:
    """None, if its figure, its words or its countries are not in the sentence."""
    said = _single_figures(source.text)
    figures = [next((r for r in each.readings if r in said), None) for each in stated_in(value)]
    figure = figures[0] if len(set(figures)) == 1 else None
    only, value = only.strip()[:100], value.strip()
    match name:
        case "return_days" | "return_weeks" | "return_months" if figure and figure % 1 == 0 and figure < 1000:
            return Term("return_days", int(figure) * _DAYS_IN[name], only, source)
        case "return_fee" | "return_percent" if figure and figure == round(figure, 2):
            is_share = any(each.unit == "%" and figure in each.readings for each in stated_in(source.text))
            kind: Kind = "return_percent" if is_share or name == "return_percent" else "return_fee"
            return Term(kind, figure, only, source) if kind == "return_fee" or figure <= 100 else None
        case "refund_takes" if figures and fold(value) in fold(source.text):
            # Replies put their own "within" before it.
            return Term("refund_takes", re.sub(r"(?i)^(with)?in ", "", value), only, source)
        case "final_sale":
            return Term("final_sale", "", only or value, source)
        case "store_credit":
            return Term("store_credit", "", only or value, source)
        case "ships_to":
            codes = tuple(sorted({country_code(each) for each in re.findall(r"\w+", value.upper())}))
            # Half a list would have addresses in the other half refused.
            is_borne_out = codes and all(code and is_named(code, source.text) for code in codes)
            return Term("ships_to", codes, only, source) if is_borne_out else None
    return None
