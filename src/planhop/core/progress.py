"""How far each step of a run has come."""

import re
from dataclasses import dataclass, field
from typing import Literal

from planhop.core.plan import Step, as_written
from planhop.core.text import fold
from planhop.core.tool import Arguments, Outcome
from planhop.core.usage import Usage
from planhop.core.values import as_text

Ending = Literal["done", "not_found", "failed", "blocked", "skipped", "declined"]
"""`blocked`: an input is missing. `skipped`: its condition is false. `declined`: a person said no."""
StepStatus = Literal["pending", "running", "waiting"] | Ending

UNRESOLVED = ("not_found", "failed", "blocked")


@dataclass
class StepRecord:
    step: Step
    status: StepStatus = "pending"
    arguments: Arguments | None = None
    """With references filled in, once the step has started."""
    outcome: Outcome = field(default_factory=lambda: Outcome(found=False))
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0

    @property
    def ended(self) -> bool:
        return self.status not in ("pending", "running", "waiting")

    @property
    def task(self) -> str:
        """What the step was to find or do, in words."""
        arguments = self.arguments or {name: as_written(value) for name, value in self.step.arguments.items()}
        question = arguments.get("question") or arguments.get("request")
        return question if isinstance(question, str) else describe_call(self.step.use, arguments)


def describe_call(use: str, arguments: Arguments) -> str:
    return f"{use}({', '.join(f'{name}: {as_text(value)}' for name, value in arguments.items())})"


def call_signature(use: str, arguments: Arguments) -> str:
    """Equal for two calls that ask the same thing, whatever their case and spacing. Signs count."""
    return " ".join(
        re.findall(r"\w+|[-+*/<>=!%^]", fold(describe_call(use, dict(sorted(arguments.items())))))
    )
