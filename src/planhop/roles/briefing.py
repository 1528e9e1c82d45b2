"""What a model is told: its job, what the store holds, the conversation, and the evidence so far.

What changes least comes first, so that a provider or llama.cpp can reuse what it has read.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import PurePath
from typing import Literal

from planhop.core.findings import Findings
from planhop.core.plan import ASK_USER, LOOKUP, REMEMBER, TABLES, escape_references
from planhop.core.progress import StepRecord
from planhop.core.tool import Tool
from planhop.core.transcript import HistoryMessage
from planhop.guards.citations import unknown_names
from planhop.knowledge.terms import terms
from planhop.memory.lessons import LearnedPlan
from planhop.models.chat import ChatModel, Message, Prompt, ToolCall, ToolSpec, estimate_tokens
from planhop.models.language import language_of
from planhop.roles import prompts
from planhop.roles.excerpts import MOST_TOKENS, Score, excerpted
from planhop.roles.grammars import answer_grammar, plan_grammar
from planhop.roles.sources import Sources, defused, fenced, sections_of
from planhop.roles.tool_menu import ToolMenu, built_in, describe, native_parameters

Manner = Callable[[str], Awaitable[str]]
"""How a reply to this request is to be written: an agent's voice, instructions and examples."""
Examples = Callable[[], Awaitable[Sequence[LearnedPlan]]]
Job = Literal["plan", "either", "review", "answer"]
"""With `either` the model answers if it can. With `review`, another model will write the answer."""

MOST_EVIDENCE = 40_000
LONGEST_ANSWER = 16_000
_SMALL_ANSWER = 600
_SMALL_TOOLS, _TOOLS = 5, 12
_DECLINING = 4.0
"""A small model is far too ready to answer, but its odds do tell when the evidence is silent."""
_EXAMPLES = _FILES_NAMED = 3
_NEAR = 0.5
_ROWS_MAY_TRAIL, _POOR = 2, -5
"""In the reranker's logits."""
_SECTION = (
    "This is the section “{}” of the report that is outlined above. Write its text alone, with no heading "
    "and no short answer, and with a table where figures are compared."
)
_OUTLINE_TOKENS, _OUTLINE_EVIDENCE = 600, 1500
_OUTLINE = r'''root ::= line ("\n" line){0,5}
line ::= "- " [^:\n]{2,60} ": " [^?\n]{5,200} "?"'''
_CLOSINGS: Mapping[Job, str] = {
    "plan": "Reply with a plan.",
    "either": "",
    "review": "Reply with a plan, or with the word complete if the evidence suffices or nothing would help.",
    "answer": "Write the answer now.",
}


@dataclass(frozen=True)
class Briefing:
    menu: ToolMenu
    score: Score
    holdings: Callable[[], Awaitable[str]] | None = None
    """The documents and tables that the run may read."""
    tables: Callable[[Collection[str] | None], Awaitable[str]] | None = None
    """The tables in brief, or nothing if none is from these documents."""
    examples: Examples | None = None
    manner: Manner | None = None

    async def for_answer(self, model: ChatModel, findings: Findings) -> tuple[Prompt, Sources]:
        if model.capable:
            return await self.for_job("answer", model, findings, {})
        examples = prompts.load("answer_small")
        before = [
            today(),
            await self._manner(findings),
            _facts(findings),
            conversation(findings.history, 2, 500),
        ]
        fetching = [each for each in findings.steps if each.step.use not in (REMEMBER, ASK_USER)]
        # A follow-up says little by itself, and the planner has spelled it out.
        language = language_name(findings.language)
        restated = _restated(findings) if findings.history or language else []
        request = " ".join([f"Request: {findings.question}", *(f"({each})" for each in restated)])
        spoken = language_name(findings.language or await asyncio.to_thread(language_of, findings.question))
        request += f"\nAnswer in {spoken}." * bool(spoken)
        room = room_for_evidence(model, [*(each.text for each in examples), *before, request], _SMALL_ANSWER)
        sections = await excerpted(sections_of(findings), self.score)
        sources = Sources.of(sections, min(room, MOST_TOKENS * 5 // 4), excerpts=True)
        asking = Message("user", _joined(*before, str(sources), request, by="\n"))
        is_stranger = not (findings.history or language) and any(
            unknown_names(findings.question, sources.pieces, whole=True)
        )
        leaning = " nothing", _DECLINING * (2 if is_stranger else 1)
        grammar = answer_grammar(len(sources.by_id), needs_sources=bool(fetching))
        return Prompt(
            (*examples, asking),
            _SMALL_ANSWER,
            len(examples),
            grammar=grammar,
            leaning=leaning if fetching else None,
        ), sources

    async def for_job(
        self, job: Job, model: ChatModel, findings: Findings, tools: Mapping[str, Tool]
    ) -> tuple[Prompt, Sources]:
        """For a capable model."""
        added = await self.menu.shortlist(findings.question, tools, _TOOLS)
        own = describe(built_in(tools, beside_others=bool(added)))
        planning = [_text("plan"), own, _text("language") * bool(added)] if job != "answer" else []
        answering = [_text("answer")] if job in ("either", "answer") else []
        system = _joined(
            _text("role"), _text("either") * (job == "either"), _joined(*planning, by="\n"), *answering
        )
        before = await self._setting(model, findings, f"More tools:\n{describe(added)}" * bool(added), job)
        language = language_name(findings.language)
        request = _joined(
            f"Request: {escape_references(findings.question)}",
            f"The user writes in {language}." * bool(language),
            _SECTION.format(findings.section) * bool(findings.section),
            _next(findings, job),
            _CLOSINGS[job],
        )
        reply = min(LONGEST_ANSWER, model.window // 4)
        sources = Sources.of(
            sections_of(findings), room_for_evidence(model, [system, before, request], reply)
        )
        messages = Message("system", system), Message("user", _joined(before, str(sources), request))
        return Prompt(messages, reply, stable=1), sources

    async def for_action(
        self, model: ChatModel, findings: Findings, tools: Mapping[str, Tool], *, answers: bool
    ) -> tuple[Prompt, Sources]:
        """For a capable model that calls tools natively. Its earlier calls are told from the journal."""
        added = await self.menu.shortlist(findings.question, tools, _TOOLS)
        offered = [*built_in(tools, native=True), *added]
        specs = tuple(ToolSpec(each.name, each.description, native_parameters(each)) for each in offered)
        system = _joined(_text("role"), _text("act"), _text("answer") if answers else _text("act_only"))
        before, request = await self._setting(model, findings, "", "answer"), f"Request: {findings.question}"
        reply, sections = min(LONGEST_ANSWER, model.window // 4), sections_of(findings)
        sources = Sources.of(sections, room_for_evidence(model, [system, before, request, str(specs)], reply))
        told = list(zip(sections, sources.texts, strict=True))
        ahead = [fenced(text) for section, text in told if not section.record]
        messages = [Message("system", system), Message("user", _joined(before, *ahead, request))]
        for section, text in told:
            if section.record:
                calls = (_as_call(section.record),)
                messages += [Message("assistant", "", calls), Message("tool", fenced(text), calls)]
        return Prompt(tuple(messages), reply, stable=1, tools=specs), sources

    async def for_small_plan(self, findings: Findings, tools: Mapping[str, Tool]) -> Prompt:
        """It sees no passages, which it would only have to read again. A grammar keeps its steps valid."""
        examples = prompts.load("plan_small")
        tables = await self.tables(_leading_rows(findings)) if self.tables and TABLES in tools else ""
        tools = {name: tool for name, tool in tools.items() if tables or name != TABLES or not tool.built_in}
        added = await self.menu.shortlist(findings.question, tools, _SMALL_TOOLS)
        replies = [
            HistoryMessage(role=role, content=text)
            for source in (each for record in findings.done for each in record.outcome.evidence)
            if source.document == "user"
            for role, text in (("assistant", source.title), ("user", source.text))
        ]
        parts = [
            tables,
            _joined(f"Tools:\n{describe(added)}", today(), by="\n") if added else "",
            await self._manner(findings),
            _facts(findings),
            *await self._examples(findings.question),
            conversation([*findings.history, *replies], 4, 200),
            f"Request: {escape_references(findings.question)}",
        ]
        said = said_by_user(replace(findings, history=(*findings.history, *replies)))
        grammar = plan_grammar(tools, added, said, _leading_files(findings))
        asking = Message("user", _joined(*parts, by="\n"))
        return Prompt((*examples, asking), 300, len(examples), grammar=grammar)

    async def for_outline(self, model: ChatModel, findings: Findings) -> Prompt:
        examples, request = prompts.load("outline"), f"Request: {findings.question}"
        if model.capable:
            found = Sources.of(sections_of(findings), _OUTLINE_EVIDENCE)
            request = _joined(await self._setting(model, findings, "", "answer"), str(found), request)
        else:
            request = _joined(conversation(findings.history, 2, 200), request, by="\n")
        grammar = None if model.capable else _OUTLINE
        return Prompt((*examples, Message("user", request)), _OUTLINE_TOKENS, len(examples), grammar=grammar)

    async def _setting(self, model: ChatModel, findings: Findings, tools: str, job: Job) -> str:
        return _joined(
            today(),
            defused(await self.holdings()) if self.holdings else "",
            tools,
            await self._manner(findings),
            _facts(findings),
            *(await self._examples(findings.question) if job != "answer" else ()),
            conversation(findings.history, 20, model.window // 40),
        )

    async def _manner(self, findings: Findings) -> str:
        return await self.manner(findings.question) if self.manner else ""

    async def _examples(self, question: str) -> list[str]:
        asked = set(terms(question))

        def nearness(known: LearnedPlan) -> float:
            own = set(terms(known.question))
            return 2 * len(own & asked) / max(len(own) + len(asked), 1)

        learned = await self.examples() if self.examples else ()
        near = sorted(
            (each for each in reversed(learned) if nearness(each) >= _NEAR), key=nearness, reverse=True
        )
        return [f"This plan was rated good for “{each.question}”:\n{each.plan}" for each in near[:_EXAMPLES]]


def said_by_user(findings: Findings) -> str:
    """What an answer may repeat without a source."""
    return "\n".join(
        [today(), findings.question, *findings.facts, *(each.content for each in findings.history)]
    )


def _restated(findings: Findings) -> list[str]:
    """Of the questions that the plan ends in, the one that is most like what the user has been asking."""
    earlier = [each.content for each in findings.history if each.role == "user"][-1:]
    now, before = set(terms(findings.question)), set(terms(" ".join(earlier)))
    asked = [each.task for each in findings.ends if each.step.use in (LOOKUP, TABLES)]
    return sorted(asked, key=lambda task: -3 * len(now & set(terms(task))) - len(before & set(terms(task))))[
        :1
    ]


def _leading_rows(findings: Findings) -> set[str] | None:
    """The documents whose rows are among the first search's best. `None` if it found nothing good.

    Offered a table, a small model asks it everything.
    """
    found = findings.survey.evidence if findings.survey else ()
    if (best := max((each.score for each in found), default=_POOR)) <= _POOR:
        return None
    return {each.document for each in found if each.kind == "row" and each.score >= best - _ROWS_MAY_TRAIL}


def _leading_files(findings: Findings) -> list[str]:
    """Those with pages that the first search leads to. Told their names, a small model reads them whole."""
    found = findings.survey.evidence if findings.survey else ()
    return [*dict.fromkeys(PurePath(each.document).name for each in found if each.page)][:_FILES_NAMED]


def _text(name: str) -> str:
    return prompts.load(name)[0].text


def _joined(*parts: str, by: str = "\n\n") -> str:
    return by.join(filter(None, parts))


def today() -> str:
    return f"Today is {date.today():%A, %Y-%m-%d}."


def language_name(code: str) -> str:
    """Empty for English, which code writes, and for a code that is none."""
    from babel import Locale

    return "" if code in ("", "en") else str(Locale("en").languages.get(code, ""))


def room_for_evidence(model: ChatModel, texts: Sequence[str], reply: int) -> int:
    return min(MOST_EVIDENCE, (model.window - reply - sum(map(estimate_tokens, texts))) * 5 // 6)


def _facts(findings: Findings) -> str:
    return "\n".join(["The user has told you:", *findings.facts]) if findings.facts else ""


def conversation(history: Sequence[HistoryMessage], most: int, characters: int) -> str:
    """The last message gets the most room, since it is the one that may have to be reworked."""
    lines = []
    for age, message in enumerate(reversed(history[-most:])):
        text, room = re.sub(r" ?\[\d+\]", "", message.content.strip()), characters * (1 if age else 3)
        lines.append(f"{message.role.title()}: {defused(text[:room])}{'…' * (len(text) > room)}")
    return "\n".join(["Conversation:", *reversed(lines)]) if lines else ""


def _next(findings: Findings, job: Job) -> str:
    if job == "answer" or not findings.steps:
        return ""
    pending = "Reply continue to run the steps that are left, or skip E9 to drop one. "
    return (
        pending * any(not each.ended for each in findings.steps)
        + f"A new step would be {findings.next_step}."
    )


def _as_call(record: StepRecord) -> ToolCall:
    return ToolCall(record.step.use, record.arguments or {}, record.step.id)
