"""The strategies: each is a few choices that the one loop consults."""

from dataclasses import dataclass
from typing import Literal

from planhop.core.errors import InputError, did_you_mean


@dataclass(frozen=True)
class Strategy:
    opening: Literal["plan", "action", "search"]
    """What comes first: a whole plan, one action, or one search."""
    review: Literal["never", "at_end", "every_step"]
    """`at_end` is when nothing more can run."""
    survey: bool = False
    """Search for the whole question before the first call, which may then answer at once."""
    delegate: bool = False
    """Hand each lookup to a `react` run of the executor model."""


STRATEGIES = {
    "plan": Strategy("plan", "at_end", survey=True),
    "rewoo": Strategy("plan", "never"),
    "reflect": Strategy("plan", "every_step", delegate=True),
    "react": Strategy("action", "at_end"),
    "oneshot": Strategy("search", "never"),
}
TEAM = Strategy("plan", "every_step")
"""A team takes its tasks in turn. The strategy that the user names is then each agent's."""


def strategy_named(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise InputError(f"there is no strategy {name!r}; {did_you_mean(name, STRATEGIES)}")
    return STRATEGIES[name]
