"""Saves an answer or a grid, in the format that the file's name asks for."""

import os
from pathlib import Path
from typing import Literal, get_args

from planhop.core.answer import Answer
from planhop.core.errors import InputError
from planhop.core.grid import Grid

GridFormat = Literal["csv", "xlsx"]
AnswerFormat = Literal["md", "docx"]


def save(result: Answer | Grid, path: str | os.PathLike[str], *, title: str = "") -> None:
    """Saves an answer or a report as `.md` or `.docx`, under `title`, or a grid as `.csv` or `.xlsx`.

    Each file has the sources with their quotes. One that is already there is replaced.
    """
    file = savable(path, type(result))
    data = as_bytes(result, file.suffix[1:].lower(), title)
    try:
        file.write_bytes(data)
    except OSError as error:
        raise InputError(f"can't write {path}: {error.strerror}; choose another file") from None


def savable(path: str | os.PathLike[str], kind: type[Answer | Grid]) -> Path:
    """Raises `InputError` for a file that `save` would refuse, so that it can be asked before any work."""
    file, formats = Path(path).expanduser(), get_args(GridFormat if kind is Grid else AnswerFormat)
    try:
        if file.is_dir():
            fault = "it is a folder; name a file"
        elif file.suffix[1:].lower() not in formats:
            fault = f"end its name in .{formats[0]} or .{formats[1]}"
        elif not file.parent.is_dir():
            fault = f"there is no folder {file.parent}; make it first"
        elif not os.access(file if file.exists() else file.parent, os.W_OK):
            fault = "it is read-only; choose another file"
        else:
            return file
    except OSError as error:
        fault = f"{error.strerror}; choose another file"
    raise InputError(f"can't save as {os.fspath(path)!r}: {fault}")


def as_bytes(result: Answer | Grid, extension: str, title: str = "") -> bytes:
    if isinstance(result, Grid):
        from planhop.export.sheets import as_csv, as_xlsx

        return as_csv(result) if extension == "csv" else as_xlsx(result)
    from planhop.export.documents import as_docx, as_markdown

    if result.status not in ("answered", "partial", "not_found"):
        raise InputError(f"run {result.run_id} has no answer to save, as its status is {result.status}")
    return as_markdown(result, title).encode() if extension == "md" else as_docx(result, title)
