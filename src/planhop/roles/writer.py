"""A model's answer, checked as it arrives. Nothing that it writes is released before that."""

import re
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import replace

from planhop.core.errors import OutOfBudgetError
from planhop.core.evidence import Evidence
from planhop.core.text import words
from planhop.core.usage import Meter
from planhop.knowledge.terms import terms
from planhop.models.asking import ask_text
from planhop.models.chat import ChatModel, Message, estimate_prompt, estimate_tokens
from planhop.roles.answer_stream import MARKS, STEP, AnswerStream, Part
from planhop.roles.citing import Marked, Marker
from planhop.roles.completion import Completion
from planhop.roles.draft import Prose, Table

_REPAIR = (
    "Your answer failed a check:\n{faults}\n\nWrite it again{where}, with its closing lines. Cite the right "
    "source, give the working, or leave out what the evidence does not say."
)
_SUM_UP = (
    'Give the short answer. If the evidence does not say it, write "not found". If it is long, write "none".'
)
_SUMMED_UP = r'root ::= "Short answer: " [^\n]{1,80}'
_UNCITED = "it cites no source"


class Writing:
    """One answer being written. After `pieces` has run out, the attributes say how it went."""

    def __init__(
        self, model: ChatModel, completion: Completion, given: str, meter: Meter, *, sums_up: bool = True
    ) -> None:
        self.stream = AnswerStream()
        self.cited: list[Evidence] = []
        self.dropped = 0
        self.truncated = False
        self._model, self._completion, self._meter = model, completion, meter
        self._sources, self._sums_up = completion.sources, sums_up
        self._marker = Marker(self._sources, given)
        self._said: list[str] = []

    @property
    def has_spoken(self) -> bool:
        return bool(self._said)

    @property
    def short_answer(self) -> str:
        said = self.stream.short_answer.strip(" .\"“”'`")
        return "" if said.lower() in ("none", "not found") else self._marker.passed(said)

    @property
    def invented(self) -> list[str]:
        """Names in a small model's short answer that it was neither shown nor told."""
        known = set(terms(self._completion.prompt.messages[-1].text))
        names = re.findall(r"\w{4,}", self.short_answer) if self.stream.pointed else []
        amid = set(re.findall(r"(?<=\w )\w+", self._completion.text))
        return [
            each for each in names if each[0].isupper() and each in amid and known.isdisjoint(terms(each))
        ]

    @property
    def missing(self) -> list[str]:
        """The parts of the request that the model says it could not answer."""
        return [self._marker.passed(each) or "a part of the request" for each in self.stream.missing]

    async def pieces(self) -> AsyncGenerator[Prose | Table]:
        """From the first fault on, all is held back until the model has had its one chance to mend it."""
        held: list[Marked] = []
        async with aclosing(self._parts(self._completion)) as parts:
            async for part in parts:
                held.append(self._marker.marked(part, self.stream))
                if not any(each.faults for each in held) and (self.cited or held[-1].sources):
                    for piece in self._released(held):
                        yield piece
                    held = []
        held = self._again(held)  # an opening figure may have got its working further down
        faults = [f"- {each.part.text[:120]}: {fault}" for each in held for fault in each.faults]
        if not (faults or self.cited or self.stream.opener or any(each.sources for each in held)):
            faults = [_UNCITED] * bool(held and self._sources.by_id)
        if faults and not self.truncated:
            held = await self._repaired(held, faults)
        for piece in self._released(held):
            yield piece
        if (
            self._sums_up
            and self.stream.pointed
            and self.cited
            and not (self.stream.short_answer or self.truncated)
        ):
            await self._sum_up()
        if self.stream.pointed and self.stream.short_answer.lower().startswith("not found"):
            self.stream.opener = "not found"

    async def _sum_up(self) -> None:
        """A small model that hedges leaves out its short answer. Asked for one, it owns up."""
        prompt = self._completion.prompt
        messages = (*prompt.messages, Message("assistant", self._completion.text), Message("user", _SUM_UP))
        asking = replace(prompt, messages=messages, max_tokens=40, grammar=_SUMMED_UP, leaning=None)
        if estimate_prompt(asking) + asking.max_tokens <= self._model.window and not self._meter.exhausted:
            said = (await ask_text(self._model, asking, self._meter)).text.partition(":")[2].strip(" .")
            self.stream.short_answer = said

    async def _parts(self, completion: Completion) -> AsyncGenerator[Part]:
        stream = self.stream = AnswerStream()
        try:
            async with aclosing(completion.pieces()) as texts:
                async for text in texts:
                    for part in stream.feed(text):
                        yield part
            self.truncated = completion.truncated
            for part in stream.finish(truncated=completion.truncated):
                yield part
        finally:
            await completion.close()

    async def _repaired(self, held: list[Marked], faults: Sequence[str]) -> list[Marked]:
        first, prompt = self.stream, self._completion.prompt
        where = f" from “{held[0].part.text[:60]}” on, as the user has seen the rest" if self._said else ""
        asked = _REPAIR.format(faults="\n".join(faults[:20]), where=where)
        messages = (*prompt.messages, Message("assistant", self._completion.text), Message("user", asked))
        size = sum(estimate_tokens(each.text) for each in messages)
        if size + estimate_tokens(self._completion.text) > self._model.window:
            return held
        try:
            completion = Completion(
                self._model, replace(prompt, messages=messages), self._sources, self._meter
            )
            parts = [part async for part in self._parts(completion) if _gist(part) not in self._said]
        except OutOfBudgetError:
            parts = []
        takes_back = self._said and self.stream.opener == "not found"
        if takes_back or not parts or STEP.match(parts[0].text):
            self.stream, self.truncated = first, False
            return held
        self.stream.opener = first.opener if self._said else self.stream.opener
        self.stream.missing = self.stream.missing or first.missing
        parts[0] = replace(parts[0], gap=held[0].part.gap)
        return self._again([self._marker.marked(part, self.stream) for part in parts])

    def _again(self, results: Sequence[Marked]) -> list[Marked]:
        return [self._marker.marked(each.part, self.stream) if each.faults else each for each in results]

    def _released(self, results: Sequence[Marked]) -> Iterator[Prose | Table]:
        gap = ""
        for each in results:
            self.dropped += bool(each.faults)
            gap = max(gap, each.part.gap, key=lambda space: space.count("\n")) if gap else each.part.gap
            if each.piece:
                self.cited += each.sources
                self._said.append(_gist(each.part))
                yield replace(each.piece, gap=gap) if isinstance(each.piece, Prose) else each.piece
                gap = ""


def _gist(part: Part) -> str:
    return " ".join(words(MARKS.sub("", part.text)))
