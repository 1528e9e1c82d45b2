"""What a run has found so far, as the reviewer and the solver see it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from planhop.core.evidence import Evidence
from planhop.core.progress import UNRESOLVED, StepRecord
from planhop.core.tool import Arguments, Outcome
from planhop.core.transcript import HistoryMessage

EVIDENCE_KEPT = 20


@dataclass(frozen=True)
class Findings:
    question: str
    steps: tuple[StepRecord, ...] = ()
    survey: Outcome | None = None
    """What a search of the whole question gave."""
    facts: tuple[str, ...] = ()
    """What is remembered of the user."""
    history: tuple[HistoryMessage, ...] = ()
    cited: tuple[Evidence, ...] = ()
    """By the conversation's last answer."""
    written_by_hand: bool = False
    """The plan is a person's or a program's, and no model has changed it."""
    must_plan: bool = False
    """A plan is wanted even if the answer could be given at once."""
    exploring: bool = False
    """The steps were chosen one at a time, so dead ends among them are no gap in the answer."""
    cut_short: str | None = None
    replans: int = 0
    latest: str = ""
    """The step that ended last."""
    conversation: str | None = None
    previous_agent: str = ""
    amends: str = ""
    handed_by: str = ""
    reason: str = ""
    """For the handoff."""
    run_id: str = ""
    unfinished: str = ""
    viewing: str = ""
    language: str = ""
    calls: tuple[dict[str, Arguments], ...] = ()
    section: str = ""
    """The heading of the report's section that this is for."""

    @property
    def done(self) -> list[StepRecord]:
        return [record for record in self.steps if record.status == "done"]

    @property
    def ends(self) -> list[StepRecord]:
        """The steps that no other builds on."""
        used = {name for record in self.steps for name in record.step.needs}
        return [record for record in self.steps if record.step.id not in used]

    @property
    def next_step(self) -> str:
        return f"E{max((int(record.step.id[1:]) for record in self.steps), default=0) + 1}"

    @property
    def results(self) -> list[StepRecord]:
        """The finished steps that no other finished step built on."""
        if self.exploring:
            return self.done[-1:]
        used = {name for record in self.done for name in record.step.needs if name not in record.step.after}
        return [record for record in self.done if record.step.id not in used]

    @property
    def gaps(self) -> list[StepRecord]:
        """The steps at the root of whatever the plan set out to find and did not."""
        open_statuses = (*UNRESOLVED, "pending") if self.cut_short else UNRESOLVED
        ends = self.steps[-1:] if self.exploring else self.ends
        return [
            record
            for record in self.leading_to(end for end in ends if end.status in open_statuses)
            if record.status in open_statuses and record.status != "blocked"
        ]

    def leading_to(self, records: Iterable[StepRecord]) -> list[StepRecord]:
        """These steps and all that they rest on, in plan order."""
        wanted = {record.step.id for record in records}
        for record in reversed(self.steps):
            if record.step.id in wanted:
                wanted.update(record.step.needs)
        return [record for record in self.steps if record.step.id in wanted]

    def best_first(self, cited: Sequence[Evidence] = ()) -> tuple[Evidence, ...]:
        """What is cited, then what each step read in turn, with each document's best passage first."""
        outcomes = [record.outcome for record in self.steps] + ([self.survey] if self.survey else [])
        read = zip_longest(*((*outcome.evidence, *outcome.seen) for outcome in outcomes))
        others: dict[tuple[str, str], Evidence] = {}
        known = {(source.document, source.text) for source in cited}
        for source in (each for turn in read for each in turn if each):
            if (key := (source.document, source.text)) not in known:
                others.setdefault(key, source)
        firsts = {source.document: source for source in reversed([*cited, *others.values()])}
        ranked = sorted(others.values(), key=lambda s: (s.kind == "calculation", firsts[s.document] is not s))
        return (*cited, *ranked[: max(EVIDENCE_KEPT - len(cited), 0)])
