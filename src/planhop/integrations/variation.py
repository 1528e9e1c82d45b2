"""A view of the app whose runs differ from the settings: in their models, instructions or limits."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from planhop.app import Backstage, Planhop, on_parts
from planhop.core.errors import OutOfBudgetError
from planhop.core.findings import Findings
from planhop.core.scope import Scope
from planhop.core.tool import Tool
from planhop.core.usage import Meter
from planhop.engine.run import Crew, Pause
from planhop.knowledge.within import Within
from planhop.models.chat import ChatModel, Message, Prompt, Reply
from planhop.models.settings import ROLES, ChatSettings, Role
from planhop.parts import Parts
from planhop.roles.reviewer import Reviewing, Verdict

AS_CONFIGURED = "planhop"
"""The model name that leaves each role its own model."""


@dataclass(frozen=True)
class Variation:
    """It is not journalled: a run that is resumed without it keeps only its tools, knowledge and budget.

    A team keeps its own ways, and heeds only `pause`.
    """

    models: Mapping[Role, Role] = field(default_factory=dict)
    """For a role, the role whose model it borrows. So no model can be named that the settings don't."""
    instructions: Mapping[Role, str] = field(default_factory=dict)
    """Added to a capable model's own."""
    tools: Sequence[Tool] = ()
    """Beside the app's own."""
    most_steps: int | None = None
    """Of the plan, under a strategy that reviews each."""
    most_actions: int | None = None
    """Of the executor, on one step."""
    pause: Pause | None = None


def varied(app: Planhop, variation: Variation) -> Planhop:
    parts = _VariedParts(Backstage.of(app).parts, variation)
    said = {role: text for role, text in variation.instructions.items() if text}
    if variation.pause or (not has_team(app) and replace(variation, instructions=said) != Variation()):
        parts.queue = None  # no worker would know of it
    return on_parts(app, parts)


def has_team(app: Planhop) -> bool:
    backstage = Backstage.of(app)
    return backstage.teams.has_team(backstage.scope.brand)


def model_names(app: Planhop) -> dict[str, Role | None]:
    """The names that a caller may choose from, each with a role that has that model."""
    names: dict[str, Role | None] = {AS_CONFIGURED: None}
    seen: list[ChatModel] = []
    for role in () if has_team(app) else ROLES:
        model = Backstage.of(app).parts.models.chat(role)
        if not any(model is other for other in seen):
            seen.append(model)
            name = safe_name(model.name) or f"{role}-model"
            names[f"{name}-{role}" if name in names else name] = role
    return names


def safe_name(name: str) -> str:
    """Without its address or folder, which may hold a secret. Empty if nothing else is known of it."""
    if "://" in name:
        name = name.partition("#")[2]
    last = re.split(r"[/\\]", name.rstrip("/\\"))[-1].removesuffix(".gguf")
    return last if re.fullmatch(r"\w[\w.:+-]{0,99}", last, re.ASCII) else ""


class _VariedParts(Parts):
    def __init__(self, parts: Parts, variation: Variation) -> None:
        vars(self).update(vars(parts))
        self._variation = variation
        self.pause = variation.pause

    def chat(self, role: Role, instead: str | ChatSettings | ChatModel | None = None) -> ChatModel:
        model = self._borrowed(role, instead)
        instructions = self._variation.instructions.get(role)
        return _Instructed(model, instructions) if instructions else model

    def _borrowed(self, role: Role, instead: str | ChatSettings | ChatModel | None = None) -> ChatModel:
        return super().chat(self._variation.models.get(role, role), instead)

    def shares_solver(self, role: Role) -> bool:
        models, told = self._variation.models, self._variation.instructions
        same = self.models.chat(models.get(role, role)) is self.models.chat(models.get("solver", "solver"))
        return same and told.get("solver", "") in told.get(role, "")

    async def outside_tools(self, scope: Scope) -> list[Tool]:
        return [*await super().outside_tools(scope), *self._variation.tools]

    async def crew(self, scope: Scope, within: Within) -> Crew:
        crew, variation = await super().crew(scope, within), self._variation
        if variation.most_steps:
            crew = replace(crew, reviewer=_FewSteps(crew.reviewer, variation.most_steps))
        if variation.most_actions:
            crew = replace(crew, executor=_FewActions(crew.executor, variation.most_actions))
        return crew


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
