"""The first call of a report, which writes its outline."""

from dataclasses import dataclass

from planhop.core.errors import BadReplyError, PlanError
from planhop.core.findings import Findings
from planhop.core.outline import parse_outline
from planhop.core.plan import Plan
from planhop.core.usage import Meter
from planhop.models.chat import ChatModel
from planhop.roles.briefing import Briefing
from planhop.roles.proposal import Proposal, ask_and_repair


@dataclass(frozen=True)
class Outliner:
    model: ChatModel
    briefing: Briefing

    async def outline(self, findings: Findings, meter: Meter) -> Proposal:
        prompt = await self.briefing.for_outline(self.model, findings)
        try:
            plan, fault = await ask_and_repair(self.model, prompt, _read, meter)
        except PlanError as error:
            raise BadReplyError(f"the model wrote no outline ({error}); give one of your own") from None
        return Proposal(plan, "repaired" if fault else "model", fault)


def _read(reply: str) -> Plan:
    listed = (line for line in reply.splitlines() if line.startswith(("- ", "* ")))
    return parse_outline("\n".join(dict.fromkeys(listed)))
