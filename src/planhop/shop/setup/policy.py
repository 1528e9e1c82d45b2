"""The terms for returns and shipping that a model reads in the help pages, each held to its sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from planhop.core.scope import Scope
from planhop.core.text import fold, sentence_spans
from planhop.core.usage import Meter
from planhop.guards.numbers import stated_in
from planhop.knowledge.base import Knowledge
from planhop.knowledge.chunking import chunks
from planhop.knowledge.indexing.files import list_sources, read_bytes
from planhop.knowledge.readers import ReadLimits, read
from planhop.models.asking import ask_json
from planhop.models.chat import ChatModel, Message, Prompt
from planhop.models.encoders import Embedder
from planhop.roles import prompts
from planhop.roles.excerpts import Score
from planhop.roles.sources import defused
from planhop.shop.countries import country_code, is_named
from planhop.shop.support.help_pages import HELP

_TOPICS = {
    "Within how many days can an item be returned?": True,
    "How much is the fee for a return?": True,
    "How many days does a refund take?": True,
    "Which items are final sale and can't be returned?": False,
    "Is a refund given as store credit?": False,
    "Which countries do you ship to?": False,
}
"""What is searched for, and whether its answer has a figure."""
_MOST_SENTENCES, _LONGEST_SENTENCE, _SHORTLIST = 5000, 400, 16
_PASSAGE_CHARACTERS = 2000
_ALL_READ = 120
"""A capable model reads up to so many sentences, whatever they are about."""
_DAYS_IN = {"return_days": 1, "return_weeks": 7, "return_months": 30}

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


class _Read(BaseModel):
    sentence: int
    term: Literal[Kind, "return_weeks", "return_months", "other"]
    value: str = Field(max_length=200)
    only: str = Field(max_length=100)


class _Reply(BaseModel):
    terms: list[_Read] = Field(max_length=40)


def text_of_files(paths: Iterable[str], limits: ReadLimits) -> Iterator[Excerpt]:
    """As it would be indexed. It blocks."""
    for found in list_sources([*paths]).found.values():
        for document in read(read_bytes(found.key, limits), found.name, limits):
            for chunk in chunks(document, _PASSAGE_CHARACTERS, 0):
                yield Excerpt("".join(chunk.headings[-1:]) or document.title, chunk.text)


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
    if sentences and not (model.capable and len(sentences) <= _ALL_READ):
        sentences = await _nearest(sentences, embedder, score, 10 if model.capable else 2)
    shown = prompts.load("policy", __package__)
    terms: dict[tuple[object, ...], Term] = {}
    for batch in filter(None, [sentences] if model.capable else [[each] for each in sentences]):
        text = "\n".join(f"{number}. {defused(str(each))}" for number, each in enumerate(batch, 1))
        prompt = Prompt((*shown, Message("user", text)), 2000 if model.capable else 160, stable=len(shown))
        for each in (await ask_json(model, prompt, _Reply, Meter())).terms:
            if 0 < each.sentence <= len(batch) and (term := _checked(each, batch[each.sentence - 1])):
                terms.setdefault((term.kind, term.value, fold(term.only)), term)
    return [*terms.values()]


def _sentences(pages: Iterable[Excerpt]) -> Iterator[Excerpt]:
    for heading, text in pages:
        spans = (span for span in sentence_spans(text) if span[1] - span[0] <= _LONGEST_SENTENCE)
        yield from (Excerpt(heading[:80], text[slice(*span)]) for span in spans)


async def _nearest(sentences: Sequence[Excerpt], embedder: Embedder, score: Score, k: int) -> list[Excerpt]:
    texts = [f"{each.heading}: {each.text}" for each in sentences]
    likeness = await embedder.embed([*_TOPICS], "query") @ (await embedder.embed(texts, "passage")).T
    chosen: set[int] = set()
    for (topic, has_figure), row in zip(_TOPICS.items(), likeness, strict=True):
        near = [int(n) for n in (-row).argsort() if not has_figure or stated_in(sentences[n].text)]
        near = near[:_SHORTLIST]
        scores = await score(topic, [texts[n] for n in near]) if near else []
        chosen.update(n for _, n in sorted(zip(scores, near, strict=True), reverse=True)[:k])
    return [sentences[n] for n in sorted(chosen)]


def _checked(read: _Read, source: Excerpt) -> Term | None:
    """None, if its figure, its words or its countries are not in the sentence."""
    said = {reading for figure in stated_in(source.text) for reading in figure.readings}
    figures = [next((r for r in each.readings if r in said), None) for each in stated_in(read.value)]
    figure = figures[0] if len(set(figures)) == 1 else None
    only, value = read.only.strip(), read.value.strip()
    match read.term:
        case "return_days" | "return_weeks" | "return_months" if figure and figure % 1 == 0:
            return Term("return_days", int(figure) * _DAYS_IN[read.term], only, source)
        case "return_fee" | "return_percent" if figure and figure == round(figure, 2):
            is_share = any(each.unit == "%" and figure in each.readings for each in stated_in(source.text))
            kind = "return_percent" if is_share else read.term
            return Term(kind, figure, only, source) if kind == "return_fee" or figure <= 100 else None
        case "refund_takes" if figures and fold(value) in fold(source.text):
            return Term(read.term, value, only, source)
        case "final_sale" | "store_credit":
            return Term(read.term, "", only, source)
        case "ships_to":
            codes = tuple(sorted({country_code(each) for each in re.findall(r"\w+", value.upper())}))
            # Half a list would have addresses in the other half refused.
            is_borne_out = codes and all(code and is_named(code, source.text) for code in codes)
            return Term(read.term, codes, only, source) if is_borne_out else None
    return None
