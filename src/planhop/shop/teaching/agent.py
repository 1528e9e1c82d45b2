"""How what was taught reaches the team: the router, the reader, and the agent of the help pages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from planhop.core.plan import Plan, single_step
from planhop.core.scope import Scope
from planhop.core.statements import Statement
from planhop.core.text import words
from planhop.core.tool import Outcome
from planhop.knowledge.within import Within
from planhop.memory.lessons import Lesson
from planhop.roles.team.agent import Agent, Brief, Call, Task
from planhop.roles.team.scoring import Lessons
from planhop.shop.support.help_pages import GENERAL_SUPPORT, HELP
from planhop.shop.teaching.knowledge import TaughtKnowledge
from planhop.shop.teaching.pages import ANSWER_TITLE, document_of
from planhop.shop.teaching.store import Taught, TaughtAnswer
from planhop.shop.teaching.teaching import Teaching
from planhop.tools.function import tool

_NEAREST = 3
_READ = 1000
_RELEVANT = -7.0
"""The reranker's logit."""
_ALIKE = 0.83
"""The cosine of two questions. Too low a bar only turns "I can't help with that" into "I don't know"."""
_OVERRULES = f"A source titled “{ANSWER_TITLE}” is newer than the help pages, and silently overrules them."


@dataclass(frozen=True)
class Tutor:
    knowledge: TaughtKnowledge
    scope: Scope

    async def index(self) -> None:
        """In case a process was stopped between keeping a change and indexing it."""
        if (await self._taught()).version:
            await Teaching(self.knowledge, self.scope).index()

    async def lessons(self, learned: Lessons) -> list[Lesson]:
        """For the router: those that it has `learned` otherwise, and each question that was taught."""
        asked = (each for each in (await self._taught()).answers if each.question)
        return [
            *await learned(),
            *(Lesson(run_id=a.id, agent=GENERAL_SUPPORT, request=a.question) for a in asked),
        ]

    async def guidance(self) -> str:
        """It is only words in a prompt. What an agent may reach and do is decided in code."""
        given = (await self._taught()).guidance
        lines = (f"- {each.text}" for each in given)
        return "\n".join(["The shop's guidance, as far as it fits the above:", *lines]) if given else ""

    async def precedence(self, agent: Agent, *, capable: bool) -> str:
        """A small model would only repeat it to the shopper."""
        has_answers = capable and HELP in agent.knowledge and (await self._taught()).answers
        return _OVERRULES if has_answers else ""

    def teach(self, agent: Agent) -> Agent:
        """A question that was taught, word for word, gets its answer word for word, from no model."""
        if agent.name != GENERAL_SUPPORT or (menu := agent.menu) is None:
            return agent

        async def claims(message: str) -> bool:
            return bool(await self._pinned(message))

        async def steps(calls: Sequence[Call], task: Task) -> Plan:
            pinned = await self._pinned(task.request)
            return single_step(saying.name, id=pinned.id) if pinned else await menu.steps(calls, task)

        saying = replace(tool(self.taught_answer), offered=False)
        return replace(
            agent,
            tools=[*agent.tools, saying],
            claims=claims,
            menu=replace(menu, steps=steps, brief=self._brief),
        )

    async def taught_answer(self, id: str) -> Outcome:
        """Say an answer that the owner has written."""
        answers = (each for each in (await self._taught()).answers if each.id == id)
        found = [p for each in answers for p in await self.knowledge.passages(document_of(each), self.scope)]
        said = (
            Statement(text, (each.as_evidence(),), "paragraph")
            for each in found
            for text in each.text.split("\n\n")
        )
        evidence = tuple(each.as_evidence() for each in found)
        return Outcome(
            value=[*{e.document for e in found}], found=bool(found), evidence=evidence, reply=(*said,)
        )

    async def _taught(self) -> Taught:
        brand = self.scope.brand
        return await self.knowledge.taught.of(brand) if self.knowledge.is_shop(brand) else Taught()

    async def _pinned(self, message: str) -> TaughtAnswer | None:
        answers, asked = (await self._taught()).answers, words(message)
        return next((each for each in answers if asked and words(each.question) == asked), None)

    async def _brief(self, task: Task) -> Brief:
        """A small model takes a subject that no shop usually has for off topic, so it loses that choice."""
        taught = {document_of(a): a for a in (await self._taught()).answers}
        if not taught or not words(message := task.request[:_READ]):
            return Brief()
        within = Within(documents=tuple(taught))
        found = await self.knowledge.search(message, self.scope, k=_NEAREST, within=within, depth=_NEAREST)
        questions = [taught[each.document].question for each in found]
        asked, *known = await self.knowledge.embedder.embed([message, *questions], "query")
        near = [
            question or each.text
            for each, question, vector in zip(found, questions, known, strict=True)
            if each.score >= _RELEVANT or float(asked @ vector) >= _ALIKE
        ]
        if near and task.capable:
            return Brief(f"Among other things, the help pages answer: {' | '.join(dict.fromkeys(near))}")
        return Brief(choices={"decline": None} if near else {})
