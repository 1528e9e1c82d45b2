"""What is remembered of a run once it has ended, and once it is rated."""

from typing import Literal

from planhop.core.answer import Answer
from planhop.core.blocks import CardsBlock
from planhop.core.findings import Findings
from planhop.core.scope import Scope
from planhop.core.text import content_words
from planhop.engine.state import SUPERSEDED, RunState, TaskState
from planhop.memory.conversations import Turn
from planhop.memory.lessons import Lesson, ReplyDraft
from planhop.memory.plans import LearnedPlan
from planhop.memory.statements import statements_to_remember
from planhop.memory.store import Memory
from planhop.roles.learning import matching
from planhop.roles.shapes import generalise, holds_any
from planhop.roles.weighing import survey_suffices

CONFIDENT = 0.5
"""A plan is learned unasked only if each of its steps is this sure."""


async def remember(state: RunState, memory: Memory, scope: Scope, *, learn: bool) -> None:
    task, answer = state.root, state.answer
    if answer and answer.draft and any(each.text == SUPERSEDED for _, each in state.decisions.values()):
        await memory.drafts.discard(scope, answer.run_id)  # staff must not send what was withdrawn
    elif answer and answer.draft:
        await _keep_draft(task, answer, memory, scope)
    if not (answer and state.finished) or answer.status == "refused":
        return
    for statement in statements_to_remember(task.started.question):
        await memory.facts.remember(scope, statement, answer.run_id)
    if task.started.conversation:
        turn = Turn(
            run_id=answer.run_id,
            question=task.started.question,
            standalone_question=task.question,
            answer="" if answer.draft else answer.answer,
            short_answer=answer.short_answer,
            agent=answer.agents[-1] if answer.agents else "",
            about=_about(answer),
        )
        await memory.conversations.append(scope, task.started.conversation, turn)
    if not learn or task.started.team or answer.status != "answered" or task.replans:
        return
    edited = any(request.kind == "plan" for request, _ in state.decisions.values())
    if task.plan_source == "person" and edited:
        await _keep(task, "corrected", answer.run_id, memory, scope)
    elif task.plan_source in ("model", "repaired") and not state.writes and _passed(task.findings()):
        await _keep(task, "checked", answer.run_id, memory, scope)


async def remember_rating(state: RunState, memory: Memory, scope: Scope, *, good: bool, learn: bool) -> None:
    """A bad rating counts even while learning is off, so that the plan stays retired when it is on again."""
    task, answer = state.root, state.answer
    if not (answer and task.plan and task.strategy.opening == "plan"):
        return
    if task.started.team:
        if not good:
            await memory.lessons.retire(scope, answer.run_id)
        for record in task.findings().done if good and learn else ():
            lesson = Lesson(run_id=answer.run_id, agent=record.step.use, request=record.task)
            await memory.lessons.save(scope, lesson)
        return
    if good:
        if learn and answer.status != "refused":
            await _keep(task, "rated", answer.run_id, memory, scope)
        return
    retired = {known.shape for known, _ in matching(await memory.plans.all(scope), task.question)}
    own = generalise(task.question, task.first_plan or task.plan)
    for shape in retired | {own[0]} if own else retired:
        await memory.plans.retire(scope, shape, answer.run_id)


def _about(answer: Answer) -> tuple[str, ...]:
    cards = [card.id for block in answer.blocks if isinstance(block, CardsBlock) for card in block.cards]
    return tuple(dict.fromkeys([*cards, *(citation.document for citation in answer.citations)]))


async def _keep_draft(task: TaskState, answer: Answer, memory: Memory, scope: Scope) -> None:
    draft = ReplyDraft(
        run_id=answer.run_id,
        user=scope.user,
        conversation=task.started.conversation,
        agent=answer.agents[-1] if answer.agents else "",
        request=task.question,
        text=answer.answer,
    )
    await memory.drafts.save(scope, draft)


def _passed(findings: Findings) -> bool:
    outcomes = [record.outcome for record in findings.done]
    sure = all(each.confidence >= CONFIDENT and not each.missed for each in outcomes)
    return sure and not findings.gaps and not survey_suffices(findings)


async def _keep(
    task: TaskState,
    origin: Literal["checked", "corrected", "rated"],
    run_id: str,
    memory: Memory,
    scope: Scope,
) -> None:
    if not task.plan or task.strategy.opening != "plan":
        return
    # What a plan took from a remembered fact would outlive that fact.
    recalled = set(content_words(" ".join(task.findings().facts))) - set(content_words(task.question))
    if not holds_any(task.plan, recalled) and (general := generalise(task.question, task.plan)):
        shape, plan = general
        await memory.plans.save(scope, LearnedPlan(shape=shape, plan=plan, origin=origin, run_id=run_id))
