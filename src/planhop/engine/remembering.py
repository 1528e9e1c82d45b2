"""What is remembered of a run once it has ended, and once it is rated."""

from planhop.core.answer import Answer
from planhop.core.blocks import CardsBlock
from planhop.core.plan import REMEMBER
from planhop.core.scope import Scope
from planhop.core.text import content_words, words
from planhop.engine.state import SUPERSEDED, RunState, TaskState
from planhop.memory.conversations import Turn
from planhop.memory.lessons import LearnedPlan, Lesson, ReplyDraft
from planhop.memory.store import Memory


async def remember(state: RunState, memory: Memory, scope: Scope) -> None:
    task, answer = state.root, state.answer
    is_left = any(each.text == SUPERSEDED and not each.approved for _, each in state.decisions.values())
    if answer and answer.draft and is_left:
        await memory.drafts.discard(scope, answer.run_id)  # staff must not send what was withdrawn
    elif answer and answer.draft and not task.started.agrees_to:
        await _keep_draft(task, answer, memory, scope)
    # The user may reply to a question with a new message, which then has to be read after it.
    asks = any(task.started.team or each.kind == "question" for each in state.requests.values())
    is_new = (state.finished or asks) and not (is_left and task.started.team)
    if answer and is_new and answer.status != "refused" and task.started.conversation:
        turn = Turn(
            run_id=answer.run_id,
            question=task.started.question,
            standalone_question=task.question,
            answer="" if answer.draft else _all_said(state, answer),
            short_answer=answer.short_answer,
            agent=answer.agents[-1] if answer.agents else "",
            about=_about(answer),
        )
        await memory.conversations.append(scope, task.started.conversation, turn)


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
    elif not good:
        await memory.plans.retire(scope, task.question, answer.run_id)
    elif learn and answer.status != "refused" and _stands_alone(task):
        await memory.plans.save(
            scope, LearnedPlan(question=task.question, plan=str(task.plan), run_id=answer.run_id)
        )


def _stands_alone(task: TaskState) -> bool:
    """What a plan took from a remembered fact would outlive that fact."""
    findings = task.findings()
    recalled = set(words(" ".join(findings.facts))) - set(words(task.question))
    is_personal = any(each.step.use == REMEMBER for each in findings.steps)
    return bool(findings.steps) and not is_personal and recalled.isdisjoint(content_words(str(task.plan)))


def _all_said(state: RunState, answer: Answer) -> str:
    """A team may have served one request before it waited on another."""
    if not state.root.started.team:
        return answer.answer
    waits_for = "\n\n".join(map(str, answer.requests))
    return state.said_before + (waits_for or answer.answer)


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
