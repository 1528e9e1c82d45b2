"""What indexing tells its caller."""

from collections.abc import Callable
from typing import Literal

from planhop.core.record import Record


class Progress(Record):
    stage: Literal["files", "passages"]
    """`files` counts those that are read; `passages`, after them, those that are given their vectors."""
    done: int
    total: int
    name: str = ""


OnProgress = Callable[[Progress], None]


class Skipped(Record):
    name: str
    reason: str
    failed: bool = True
    """False for what a folder is expected to hold besides documents: hidden files, images and the like."""


class Moved(Record):
    old: str
    new: str


class AddReport(Record):
    """By file or URL. A file on the disk that is now blank or past a limit is both skipped and removed."""

    added: tuple[str, ...] = ()
    updated: tuple[str, ...] = ()
    moved: tuple[Moved, ...] = ()
    removed: tuple[str, ...] = ()
    unchanged: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    warnings: tuple[str, ...] = ()


class Finding(Record):
    problem: str
    mend: str
