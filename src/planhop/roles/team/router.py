"""Says which agent a message is for, with no chat model."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import median

from planhop.core.text import sentence_spans, words
from planhop.memory.vectors import KeptVectors
from planhop.models.encoders import Embedder
from planhop.roles.team import examples
from planhop.roles.team.agent import REFUSAL, Agent
from planhop.roles.team.scoring import Lessons, Scorer, Scores

# Labels that no agent can have.
_TRIVIA = "(trivia)"
_FRAGMENT = "(fragment)"
_GENERAL = {"chores": REFUSAL, "small_talk": REFUSAL, "trivia": _TRIVIA, "fragments": _FRAGMENT}

_SURE_LEAD = 0.2
_UNMISTAKABLE = 0.8
_PLAIN_WORDS = 12
_LIKELY, _BEHIND, _POSSIBLE = 0.35, 0.36, 0.27
_OFF_TOPIC, _FAINT = 0.5, 0.15
_CLAUSE_END = re.compile(r"[.,;!?]\s")
_MOST_CLAUSES = 6
_STAYING = 0.12
_FOLLOW_UP_WORDS = 4
_WELL_DESCRIBED = 40
"""With this many examples an agent, what is unlike them all is probably not the team's."""


@dataclass(frozen=True)
class Route:
    agent: str
    sure: bool


@dataclass(frozen=True)
class Shortlist:
    """The agents that a message's first request may be for, and those that a further one may be for."""

    first: Collection[str]
    further: Collection[str]


@dataclass(frozen=True)
class _Reading:
    agent: str
    score: float
    lead: float
    """Over the next best agent."""
    is_fragment: bool


class Router:
    def __init__(
        self, agents: Sequence[Agent], embedder: Embedder, lessons: Lessons, kept: KeptVectors | None = None
    ) -> None:
        specialists = [each for each in agents if each.name != REFUSAL and not each.direct]
        declined = [text for each in agents if each.name == REFUSAL for text in each.examples]
        declared = [
            *((text, each.name) for each in specialists for text in (each.purpose, *each.examples)),
            *((text, REFUSAL) for text in declined),
            *(
                (text, label)
                for name, label in _GENERAL.items()
                for text in examples.read_examples(examples.__name__, name)
            ),
        ]
        self._scorer = Scorer(declared, embedder, lessons, kept)
        # Documents may be about anything, unless the team has said where its field ends.
        self._any_subject = not declined and any(each.knowledge for each in specialists)
        described = median(1 + len(each.examples) for each in specialists) if specialists else 0
        self._strictness = min(described / _WELL_DESCRIBED, 1) ** 0.85

    async def beyond_doubt(self, message: str, among: Collection[str]) -> str:
        """The agent that each of the message's sentences is unmistakably for, if there is one."""
        sentences = [message[start:end] for start, end in sentence_spans(message)]
        if len(words(message)) > _PLAIN_WORDS or not sentences:
            return ""
        readings = [self._read(scores, among) for scores in await self._scorer.scores(sentences)]
        is_plain = all(each.lead >= _UNMISTAKABLE and each.agent == readings[0].agent for each in readings)
        return readings[0].agent if is_plain else ""

    async def shortlist(self, message: str, among: Collection[str], previous: str = "") -> Shortlist | None:
        """`None` for a message that is like no agent's examples."""
        clauses = [each for each in _CLAUSE_END.split(message)[:_MOST_CLAUSES] if words(each)]
        whole, *parts = await self._scorer.scores([message, *clauses * (len(clauses) > 1)])
        known = [name for name in among if name in whole and name != REFUSAL]
        best = {name: max(each[name] for each in (whole, *parts)) for name in known}
        top = max((whole[name] for name in known), default=0)
        if top < _LIKELY and max(whole[REFUSAL], whole[_TRIVIA]) < _OFF_TOPIC:
            return None
        always = {REFUSAL, previous}
        first = {name for name in known if best[name] >= max(top - _BEHIND, _FAINT)}
        return Shortlist(first | always, {name for name in known if best[name] >= _POSSIBLE} | always)

    async def best(self, message: str, among: Collection[str], previous: str = "") -> Route:
        """`previous` answered the message before it."""
        (scores,) = await self._scorer.scores([message])
        return self._whole(message, scores, among, previous)

    def _whole(self, message: str, scores: Scores, among: Collection[str], previous: str = "") -> Route:
        reading = self._read(scores, among)
        if previous in among and reading.agent != previous:
            slight = len(words(message)) <= _FOLLOW_UP_WORDS or "?" not in message
            close = reading.score - scores.get(previous, 0) < _STAYING
            # An address reads like geography, but trivia are questions.
            bare_fact = "?" not in message and scores[_TRIVIA] > scores.get(reading.agent, 0)
            if reading.is_fragment or close or bare_fact or (slight and reading.lead < _SURE_LEAD):
                return Route(previous, sure=reading.is_fragment)
        follows_on = reading.agent == previous and reading.is_fragment
        return Route(reading.agent, sure=follows_on or reading.lead >= _SURE_LEAD)

    def _read(self, scores: Scores, among: Collection[str]) -> _Reading:
        standing = {name: scores[name] for name in among if name in scores}
        if REFUSAL in standing and scores[REFUSAL] < _UNMISTAKABLE:
            off_topic = (scores[REFUSAL] + scores[_TRIVIA]) * self._strictness
            standing[REFUSAL] = -1 if self._any_subject else off_topic
        ranked = sorted(standing.items(), key=lambda each: -each[1]) or [(REFUSAL, 1.0)]
        (agent, score), (_, second) = [*ranked, ("", 0.0)][:2]
        return _Reading(agent, score, score - max(second, 0), scores[_FRAGMENT] > score)
