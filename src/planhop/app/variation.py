"""Puts a run together with other models, instructions or limits than the settings have."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import cast

from planhop.app.components import Components
from planhop.core.errors import OutOfBudgetError
from planhop.core.findings import Findings
from planhop.core.scope import Scope
from planhop.core.tool import Tool
from planhop.core.usage import Meter
from planhop.core.variation import Variation
from planhop.engine.resources import Resources
from planhop.knowledge.within import Within
from planhop.models.chat import ChatModel, Message, Prompt, Reply
from planhop.models.settings import ChatSettings, Role
from planhop.roles.reviewer import Reviewing, Verdict
from planhop.tools.indexes import index_tools


class VariedComponents(Components):
    variation: Variation

    def __init__(self, components: Components, variation: Variation) -> None:
        vars(self).update(vars(components))
        self.variation = variation

    def chat(self, role: Role, instead: str | ChatSettings | ChatModel | None = None) -> ChatModel:
        model = super().chat(self._lender(role), instead)
        instructions = self.variation.instructions.get(role)
        return _Instructed(model, instructions) if instructions else model

    def _lender(self, role: Role) -> Role:
        return cast("Role", self.variation.models.get(role, role))

    def shares_solver(self, role: Role) -> bool:
        told = self.variation.instructions
        same = self.models.chat(self._lender(role)) is self.models.chat(self._lender("solver"))
        return same and told.get("solver", "") in told.get(role, "")

    async def tools(self, scope: Scope, within: Within) -> dict[str, Tool]:
        tools = await super().tools(scope, within)
        if not self.variation.index_tools:
            return tools
        return tools | {each.name: each for each in index_tools(self.knowledge, scope, within)}

    async def resources(self, scope: Scope, within: Within) -> Resources:
        resources, variation = await super().resources(scope, within), self.variation
        if variation.most_steps:
            resources = replace(resources, reviewer=_FewSteps(resources.reviewer, variation.most_steps))
        if variation.most_actions:
            resources = replace(resources, executor=_FewActions(resources.executor, variation.most_actions))
        return resources


class _Instructed:
    """A small model gets only narrow questions with worked examples, which more words would spoil."""

    def __init__(self, model: ChatModel, instructions: str) -> None:
        self._model, self._instructions = model, instructions
        self.name, self.window, self.capable = model.name, model.window, model.capable

    async def complete(self, prompt: Prompt, on_text: Callable[[str], None] | None = None) -> Reply:
        if self.capable:
            first, *rest = prompt.messages
            own, rest = (first.text, rest) if first.role == "system" else ("", [first, *rest])
            text = f"{own}\n\nFrom the caller, as far as it fits the above:\n{self._instructions}".lstrip()
            prompt = replace(prompt, messages=(Message("system", text), *rest))
        return await self._model.complete(prompt, on_text)

    async def close(self) -> None:
        await self._model.close()


@dataclass(frozen=True)
class _FewSteps:
    reviewer: Reviewing
    most: int

    async def review(self, findings: Findings, tools: Mapping[str, Tool], meter: Meter) -> Verdict:
        verdict = await self.reviewer.review(findings, tools, meter)
        ended = sum(record.ended for record in findings.steps)
        goes_on = verdict.plan or (verdict.kind == "continue" and ended < len(findings.steps))
        if goes_on and ended >= self.most:
            raise OutOfBudgetError("step")
        return verdict


@dataclass(frozen=True)
class _FewActions:
    executor: Reviewing
    most: int

    async def review(self, findings: Findings, tools: Mapping[str, Tool], meter: Meter) -> Verdict:
        if len(findings.steps) >= self.most:
            return Verdict("complete", f"the executor's limit of actions is {self.most}")
        return await self.executor.review(findings, tools, meter)
