"""The `general_support` agent: the help pages' own words, cited."""

from collections.abc import Sequence

from planhop.core.evidence import Evidence, Span
from planhop.core.plan import SEARCH, Plan, single_step
from planhop.core.statements import Statement
from planhop.core.text import content_words, sentence_spans, words
from planhop.core.tool import Outcome, ToolContext
from planhop.knowledge.base import Knowledge
from planhop.knowledge.passage import with_context
from planhop.knowledge.within import Within
from planhop.roles.team.agent import HUMAN_TRANSFER, Agent, Task

GENERAL_SUPPORT = "general_support"
HELP = "help"
"""The collection that holds the help pages."""

# The reranker's logits. A request that is not worded as a search scores below zero even where it fits.
_COVERED = -3.0
_COVERED_WITH_A_SHARED_WORD = -8.0
_STEM = 4
_PASSAGES_READ = 2
_SENTENCES_READ = 12
_EXTRACT_CHARACTERS = 360
_FOLLOW_UP_WORDS = 6


def general_support(knowledge: Knowledge) -> Agent:
    async def plan(task: Task) -> Plan:
        earlier = task.turns[-1] if task.turns else None
        question = task.request
        if earlier and earlier.agent == GENERAL_SUPPORT and _follows_on(question):
            question = f"{earlier.question} {question}"
        return single_step(SEARCH if task.capable else "quote_help", question=question)

    async def quote_help(question: str, context: ToolContext) -> Outcome:
        """Quote what the help pages say to a question."""
        passages: Sequence[Evidence] = context.retrieved
        if question != context.question:
            found = await knowledge.search(
                question, context.scope, within=Within(collections=(HELP,)), depth=8
            )
            passages = [passage.as_evidence() for passage in found]
        quotes = await _extract(question, passages[:_PASSAGES_READ], knowledge)
        if not quotes:
            return Outcome(found=False, note="the help pages don't cover it", seen=tuple(passages))
        reply = tuple(Statement(" ".join(quote.quote.split()), (quote,)) for quote in quotes)
        return Outcome(value=" ".join(each.text for each in reply), evidence=quotes, reply=reply)

    return Agent(
        name=GENERAL_SUPPORT,
        purpose="questions about our policies, payment and your account",
        instructions="Answer the customer in two or three sentences, from the help pages alone.",
        tools=[quote_help],
        knowledge=[HELP],
        handoffs=["product_expert", "order_management", HUMAN_TRANSFER],
        plan=plan,
    )


def _follows_on(message: str) -> bool:
    said = words(message)
    opens_so = said[:1] == ["and"] or said[:2] in (["what", "about"], ["how", "about"])
    return opens_so and len(said) <= _FOLLOW_UP_WORDS


async def _extract(question: str, passages: Sequence[Evidence], knowledge: Knowledge) -> tuple[Evidence, ...]:
    """The best sentence among its neighbours, since a rule's exceptions stand next to it."""
    candidates = [(passage, span) for passage in passages for span in _sentences(passage)[:_SENTENCES_READ]]
    texts = [
        with_context(passage.text[slice(*span)], passage.title, *passage.location.split(" > "))
        for passage, span in candidates
    ]
    scores = await knowledge.score(question, texts)
    both = [(score + passage.score) / 2 for score, (passage, _) in zip(scores, candidates, strict=True)]
    if not both:
        return ()
    passage, best = candidates[both.index(max(both))]
    shared = _stems(question) & _stems(f"{passage.location} {passage.text}")
    if max(both) < (_COVERED_WITH_A_SHARED_WORD if shared else _COVERED):
        return ()
    return (passage.quoting(_widened(best, _sentences(passage))),)


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in content_words(text)}


def _sentences(passage: Evidence) -> list[Span]:
    return [(0, len(passage.text))] if passage.kind == "row" else sentence_spans(passage.text)


def _widened(best: Span, sentences: Sequence[Span]) -> Span:
    """By the sentence before it, which it may lean on, then by those after it, and then by earlier ones."""
    start, end = best
    place = sentences.index(best)
    earlier, later = sentences[:place][::-1], sentences[place + 1 :]
    for first, last in (*earlier[:1], *later, *earlier[1:]):
        if max(end, last) - min(start, first) <= _EXTRACT_CHARACTERS:
            start, end = min(start, first), max(end, last)
    return start, end
