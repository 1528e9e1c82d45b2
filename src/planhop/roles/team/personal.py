"""What users say and ask about themselves, for agents that plan in code and so have no model to notice it.

A learned score proposes a message, and only then does a model read it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from planhop.core.text import sentence_spans, words
from planhop.core.tool import Arguments
from planhop.core.usage import Meter
from planhop.memory.facts import Fact
from planhop.memory.lessons import Lesson
from planhop.memory.vectors import KeptVectors
from planhop.models.asking import ask_text, unfence
from planhop.models.chat import ChatModel, Message, Prompt
from planhop.models.encoders import Embedder
from planhop.roles import prompts
from planhop.roles.grammars import literal, one_of
from planhop.roles.sources import defused
from planhop.roles.team import examples
from planhop.roles.team.scoring import Scorer

_TELLS, _ASKS, _NEITHER = "tells", "asks", "neither"
# Trivia are on any subject, so that a text unlike every example comes out as neither.
_EXAMPLES = {
    "personal_tells": _TELLS,
    "personal_asks": _ASKS,
    "personal_neither": _NEITHER,
    "trivia": _NEITHER,
}
_PROPOSED = 0.4
_PLAIN = 0.8
_MOST_SENTENCES = 12
_CHARACTERS_READ = 400
_MOST_FACTS = 3
_CLAUSE_END = re.compile(r"[,;:]\s|\s[-–—]\s|[，；]")


class PersonalGate:
    def __init__(self, embedder: Embedder, kept: KeptVectors | None = None) -> None:
        async def no_lessons() -> Sequence[Lesson]:
            return ()

        declared = [
            (text, label)
            for name, label in _EXAMPLES.items()
            for text in examples.read_examples(examples.__name__, name)
        ]
        self._scorer = Scorer(declared, embedder, no_lessons, kept)

    async def telling(self, message: str) -> str:
        """The sentences that seem to state a fact of the user, less a last clause that plainly does not."""
        sentences = [message[start:end] for start, end in sentence_spans(message)[:_MOST_SENTENCES]]
        parts = {each: _CLAUSE_END.split(each, 3) for each in sentences}
        texts = [*dict.fromkeys(part for each, own in parts.items() for part in (each, *own) if words(part))]
        scores = dict(zip(texts, await self._scorer.scores(texts) if texts else (), strict=True))
        proposed = {text for text, score in scores.items() if score[_TELLS] >= _PROPOSED}
        beside = {text for text, score in scores.items() if score[_NEITHER] >= _PLAIN} - proposed
        told = []
        for sentence, (*first, last) in parts.items():
            # A small model misses a fact that a request follows.
            if proposed.intersection(first) and last in beside:
                told.append(sentence.removesuffix(last).strip())
            elif proposed.intersection([sentence, *first, last]):
                told.append(sentence)
        return " ".join(told)


@dataclass(frozen=True)
class PersonalReader:
    model: ChatModel

    async def stated(self, text: str, known: Sequence[Fact], meter: Meter) -> list[Arguments]:
        """The calls of `remember` that the text asks for."""
        # A word that the limit cuts in two could say something else.
        said = text[: _CHARACTERS_READ + 1].split()[: -1 if len(text) > _CHARACTERS_READ else None]
        if not said:
            return []
        held = [f"{fact.subject}: {fact.text}" for fact in known] if self.model.capable else []
        asked = "\n".join([*(f"Kept already, {each}" for each in held), f"Message: {' '.join(said)}"])
        reply = await self._ask("team_note", asked, _copying(said), meter)
        lines = (line.partition(": ") for line in reply.splitlines())
        stated = {copied.strip(): subject for subject, _, copied in lines if copied.strip()}
        # A subject decides what a fact replaces, and a small model files every allergy under one.
        subjects = [each for each in stated.values() if self.model.capable and len(words(each)) <= 3]
        return [
            {"subject": subject if subjects.count(subject) == 1 else "", "words": copied}
            for copied, subject in stated.items()
        ]

    async def answering(self, question: str, facts: Sequence[str], meter: Meter) -> list[str]:
        """The model only points, so it can't tell the user anything that they did not say."""
        numbered = {str(number): fact for number, fact in enumerate(facts, 1)}
        listed = [f"{number}. {fact}" for number, fact in numbered.items()]
        if not numbered:
            return []
        number = one_of(numbered)
        grammar = f'root ::= "none" | "all" | {number} (" " {number}){{0,3}}'
        asked = "\n".join([*listed, f"Question: {question[:_CHARACTERS_READ]}"])
        chosen = words(await self._ask("team_recall", asked, grammar, meter))
        return [fact for number, fact in numbered.items() if number in chosen or chosen == ["all"]]

    async def _ask(self, job: str, asked: str, grammar: str, meter: Meter) -> str:
        taught, held_to = prompts.load(job), None if self.model.capable else grammar
        prompt = Prompt((*taught, Message("user", defused(asked))), 300, len(taught), grammar=held_to)
        reply = await ask_text(self.model, prompt, meter)
        return unfence(reply.text.rpartition("\n")[0] if reply.truncated else reply.text)


def _copying(said: Sequence[str]) -> str:
    """A grammar for lines of a subject and a run of these words, which may leave off its last mark."""
    rules = [
        f'root ::= "none" | fact ("\\n" fact){{0,{_MOST_FACTS - 1}}}',
        f'fact ::= [^\\n:]{{2,30}} ": " ({" | ".join(f"from{n}" for n in range(len(said)))})',
    ]
    for n, word in enumerate(said):
        onward = [f"{literal(f'{word} ')} from{n + 1}"] * (n + 1 < len(said))
        last = dict.fromkeys([word, word.rstrip(".,;:!?") or word])
        rules.append(f"from{n} ::= {' | '.join([*map(literal, last), *onward])}")
    return "\n".join(rules)
