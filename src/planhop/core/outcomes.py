"""A step's result, for someone who follows the run."""

from pathlib import PurePath

from planhop.core.tool import Outcome
from planhop.core.values import as_text

_PASSAGES_QUOTED = 5


def only_fetched(outcome: Outcome) -> bool:
    """Whether its value only names the documents that its passages are from."""
    items = outcome.value if isinstance(outcome.value, list) else []
    names = {as_text(name) for item in items for name in (item if isinstance(item, list) else [item])}
    return bool(names) and names == {source.document for source in outcome.evidence}


def in_brief(outcome: Outcome) -> str:
    if not only_fetched(outcome):
        return as_text(outcome.value)
    count, documents = len(outcome.evidence), dict.fromkeys(source.document for source in outcome.evidence)
    names = (name if "://" in name else PurePath(name).name for name in documents)
    return f"{count:,} passage{'s' * (count != 1)} from {', '.join(names)}"


def in_full(outcome: Outcome) -> str:
    """For a protocol that gives a step one text, and no evidence beside it."""
    quoted = outcome.evidence[:_PASSAGES_QUOTED] if only_fetched(outcome) else ()
    return "\n".join([in_brief(outcome), *(f"- {source.text}" for source in quoted)])
