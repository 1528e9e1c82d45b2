"""Keeps a run from citing text that has since been changed or removed."""

from planhop.core.events import Outdated
from planhop.core.tool import Outcome
from planhop.engine.run import Run


async def drop_outdated(run: Run) -> bool:
    """Reopens the steps that rest on such text, and says whether there was any."""
    task = run.task
    outcomes = [record.outcome for record in task.steps.values()] + ([task.survey] if task.survey else [])
    outcomes += [Outcome(evidence=task.understood.cited)] if task.understood else []
    read = {passage for outcome in outcomes for passage in _passages(outcome)} - task.outdated
    gone = read - await run.resources.still_current(read) if read else set()
    if not gone:
        return False
    again: list[str] = []
    for name, record in task.steps.items():
        stale = gone & _passages(record.outcome) or set(again) & set(record.step.needs)
        if stale and not task.has_written(record):
            again.append(name)
    await run.keep(None)
    await run.record(Outdated(passages=tuple(sorted(gone)), steps=tuple(again)))
    return True


def _passages(outcome: Outcome) -> set[str]:
    own = {source.passage_id for source in (*outcome.evidence, *outcome.seen) if source.passage_id}
    return own.union(*map(_passages, outcome.rivals))
