"""How a run differs from the settings."""

from planhop.core.record import Record


class Variation(Record):
    """It is journalled with the run, and holds whoever resumes that. A team does not heed it."""

    models: dict[str, str] = {}
    """For a role, the role whose model it borrows. So no model can be named that the settings don't."""
    instructions: dict[str, str] = {}
    """By role. Added to a capable model's own."""
    index_tools: bool = False
    """It also has the tools that list collections and their fields."""
    most_steps: int | None = None
    """Of the plan, under a strategy that reviews each."""
    most_actions: int | None = None
    """Of the executor, on one step."""
