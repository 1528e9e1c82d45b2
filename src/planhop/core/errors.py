"""Errors, sorted by who can mend them. Each message is one line that names the cause and the mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class PlanhopError(Exception):
    """The base of every error that planhop raises on purpose."""


class InputError(PlanhopError):
    """The caller asked for something that can't be done: a missing path, an empty store."""


class SettingsError(InputError):
    """A setting is mistyped or out of range, or needs an extra that is not installed."""


class UnreadableFileError(InputError):
    """A file is damaged, locked, past a limit or of a kind that we don't read."""


class UnwantedFileError(UnreadableFileError):
    """A file is sound, but blank, past a limit or secret. So it has changed, and its old text is outdated."""


class PlanError(InputError):
    """A plan does not parse or does not pass its check."""


class StoreError(PlanhopError):
    """The store can't be opened, read or written."""


class ConflictError(StoreError):
    """Another process is driving this run."""


class ModelError(PlanhopError):
    """A model can't be reached or loaded, or cut its prompt."""


class BadReplyError(ModelError):
    """A model answered, but not in the form that it was asked for, even after a repair."""


class ToolError(PlanhopError):
    """A tool failed and is known to have changed nothing."""


class NotAllowedError(ToolError):
    """A rule forbids it. An agent shows this message to its user, which it does with no other error."""


class OutcomeUnknownError(PlanhopError):
    """A write was sent, and whether it took effect is not known."""


class OutOfBudgetError(PlanhopError):
    """The loop turns this into an answer that is marked as cut short."""

    def __init__(self, budget: str) -> None:
        super().__init__(f"the {budget} budget ran out")
        self.budget = budget


def missing_extra(what: str, extra: str) -> SettingsError:
    return SettingsError(
        f"{what} needs the `{extra}` extra; in planhop's folder, run `pip install '.[{extra}]'`"
    )


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The mend for a mistyped name: the nearest known one, or else the list."""
    names = sorted(known)
    if close := get_close_matches(word, names, n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from {', '.join(names[:20])}" if names else "there are none to choose from"
