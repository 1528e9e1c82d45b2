"""A view of the app whose runs differ from the settings: in their models, instructions or limits."""

import copy
import re

from planhop.app.api import Internals, Planhop, with_components
from planhop.app.variation import VariedComponents
from planhop.core.variation import Variation
from planhop.engine.run import Pause
from planhop.models.chat import ChatModel
from planhop.models.settings import ROLES, Role

AS_CONFIGURED = "planhop"
"""The model name that leaves each role its own model."""


def varied(app: Planhop, variation: Variation) -> Planhop:
    components = Internals.of(app).components
    said = {role: components.guardrails.mask(text) for role, text in variation.instructions.items() if text}
    variation = variation.model_copy(update={"instructions": said})
    if variation == Variation() or has_team(app):
        return app
    components = VariedComponents(components, variation)
    components.queue = None  # the caller chose among this process's models, and a worker has its own
    return with_components(app, components)


def pausing(app: Planhop, pause: Pause) -> Planhop:
    components = copy.copy(Internals.of(app).components)
    components.pause, components.queue = pause, None
    return with_components(app, components)


def has_team(app: Planhop) -> bool:
    internals = Internals.of(app)
    return internals.teams.has_team(internals.scope.brand)


def model_names(app: Planhop) -> dict[str, Role | None]:
    """The names that a caller may choose from, each with a role that has that model."""
    names: dict[str, Role | None] = {AS_CONFIGURED: None}
    seen: list[ChatModel] = []
    for role in () if has_team(app) else ROLES:
        model = Internals.of(app).components.models.chat(role)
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
