"""A view of the app whose runs differ from the settings: in their models, instructions or limits."""

import copy
import re

from planhop.app import Backstage, Planhop, on_parts
from planhop.core.variation import Variation
from planhop.engine.run import Pause
from planhop.models.chat import ChatModel
from planhop.models.settings import ROLES, Role
from planhop.varying import VariedParts

AS_CONFIGURED = "planhop"
"""The model name that leaves each role its own model."""


def varied(app: Planhop, variation: Variation) -> Planhop:
    parts = Backstage.of(app).parts
    said = {role: parts.guardrails.mask(text) for role, text in variation.instructions.items() if text}
    variation = variation.model_copy(update={"instructions": said})
    if variation == Variation() or has_team(app):
        return app
    parts = VariedParts(parts, variation)
    parts.queue = None  # the caller chose among this process's models, and a worker has its own
    return on_parts(app, parts)


def pausing(app: Planhop, pause: Pause) -> Planhop:
    parts = copy.copy(Backstage.of(app).parts)
    parts.pause, parts.queue = pause, None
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
