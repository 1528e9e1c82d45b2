"""Plan-and-execute RAG: multi-step questions over your documents, planned, checked and cited."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from planhop.app.api import Planhop as Planhop
    from planhop.core import events as events
    from planhop.core.answer import Answer as Answer
    from planhop.core.decision import Approve as Approve
    from planhop.core.decision import Edit as Edit
    from planhop.core.decision import Reject as Reject
    from planhop.core.decision import Reply as Reply
    from planhop.core.errors import InputError as InputError
    from planhop.core.errors import NotAllowedError as NotAllowedError
    from planhop.core.errors import PlanError as PlanError
    from planhop.core.errors import PlanhopError as PlanhopError
    from planhop.core.errors import ToolError as ToolError
    from planhop.core.evidence import Evidence as Evidence
    from planhop.core.grid import Cell as Cell
    from planhop.core.grid import Grid as Grid
    from planhop.core.plan import Plan as Plan
    from planhop.core.statements import Statement as Statement
    from planhop.core.tool import Outcome as Outcome
    from planhop.core.tool import ToolContext as ToolContext
    from planhop.core.usage import Budget as Budget
    from planhop.export.files import save as save
    from planhop.guards.guardrails import Blocked as Blocked
    from planhop.guards.guardrails import Guardrail as Guardrail
    from planhop.knowledge.within import Within as Within
    from planhop.models.scripted import ScriptedModel as ScriptedModel
    from planhop.roles.team.agent import Agent as Agent
    from planhop.roles.team.agent import Task as Task
    from planhop.tools.function import tool as tool

# Imported on first use, so that `planhop --help` loads none of it.
_HOMES = {
    "Agent": "roles.team.agent",
    "Answer": "core.answer",
    "Approve": "core.decision",
    "Blocked": "guards.guardrails",
    "Budget": "core.usage",
    "Cell": "core.grid",
    "Edit": "core.decision",
    "Evidence": "core.evidence",
    "Grid": "core.grid",
    "Guardrail": "guards.guardrails",
    "InputError": "core.errors",
    "NotAllowedError": "core.errors",
    "Outcome": "core.tool",
    "Plan": "core.plan",
    "PlanError": "core.errors",
    "Planhop": "app.api",
    "PlanhopError": "core.errors",
    "Reject": "core.decision",
    "Reply": "core.decision",
    "ScriptedModel": "models.scripted",
    "Statement": "core.statements",
    "Task": "roles.team.agent",
    "ToolContext": "core.tool",
    "ToolError": "core.errors",
    "Within": "knowledge.within",
    "save": "export.files",
    "tool": "tools.function",
}
__all__ = [*_HOMES, "events"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "events":
            return import_module("planhop.core.events")
        if name not in _HOMES:
            raise AttributeError(f"module 'planhop' has no attribute {name!r}")
        return getattr(import_module(f"planhop.{_HOMES[name]}"), name)
