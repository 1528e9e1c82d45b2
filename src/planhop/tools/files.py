"""Reading, listing and writing files inside one granted folder."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from planhop.core.errors import SettingsError, ToolError, UnreadableFileError
from planhop.core.evidence import Evidence
from planhop.core.tool import Outcome, Tool
from planhop.knowledge.readers import can_read
from planhop.tools.file_text import read_as_outcome
from planhop.tools.function import tool
from planhop.tools.results import outcome_of
from planhop.tools.settings import FileSettings

_MOST_BYTES = 50_000_000
_MARKUP = (".html", ".htm", ".eml", ".mbox", ".pdf")


def file_tools(settings: FileSettings) -> list[Tool]:
    folder = _Folder(settings.folder)
    tools = [
        tool(folder.read_file, examples=("What does the file notes.txt say?",)),
        tool(folder.list_files, examples=("Which files are in the folder?",)),
    ]
    if settings.writable:
        examples = ("Save this summary to report.md",)
        tools.append(tool(folder.write_file, writes=True, read_back=folder.written, examples=examples))
    return tools


class _Folder:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        if not self._root.is_dir():
            raise SettingsError(f"tools.files.folder is {root}, which is not a folder; create it")

    def read_file(self, path: str) -> Outcome:
        """Read a file in the working folder."""
        with self._inside(path) as file:
            if not file.exists():
                return Outcome(found=False, note=f"there is no file {path}")
            if not file.is_file() or file.stat().st_size > _MOST_BYTES:
                raise ToolError(f"{path} is not a file of at most {_MOST_BYTES:,} bytes")
            data = file.read_bytes()
        # Plain text comes back exactly, so that it can be edited and written again.
        if file.suffix.lower() not in _MARKUP and (text := _as_plain_text(data)) is not None:
            outcome = outcome_of(text)
            return outcome.model_copy(
                update={"evidence": (Evidence(document=path, text=str(outcome.value)),)}
            )
        try:
            return read_as_outcome(data, file.name if can_read(file.name) else f"{file.name}.txt", path)
        except UnreadableFileError as error:
            raise ToolError(str(error)) from None

    def list_files(self, folder: str = ".") -> list[str]:
        """List the files in the working folder, or in a folder inside it. A folder's name ends in a slash."""
        with self._inside(folder) as place:
            return sorted(
                entry.relative_to(self._root).as_posix() + ("/" if entry.is_dir() else "")
                for entry in place.iterdir()
                if Path(os.path.realpath(entry)).is_relative_to(self._root)
            )

    def write_file(self, path: str, text: str) -> str:
        """Save text to a file in the working folder, in place of what it held."""
        with self._inside(path) as file:
            if file.exists() and not file.is_file():
                raise ToolError(f"{path} is not a file; give a file's name")
            data = text.encode()
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_name(f".planhop-{secrets.token_hex(8)}")
            try:
                with draft.open("xb") as stream:
                    if file.exists():
                        draft.chmod(stat.S_IMODE(file.stat().st_mode))
                    stream.write(data)
                    stream.flush()
                    os.fsync(stream.fileno())
                draft.replace(file)
            except OSError:
                draft.unlink(missing_ok=True)
                raise
        return path

    def written(self, path: str, text: str) -> str | None:
        with self._inside(path) as file:
            data = text.encode()
            same = file.is_file() and file.stat().st_size == len(data) and file.read_bytes() == data
        return path if same else None

    @contextmanager
    def _inside(self, path: str) -> Iterator[Path]:
        """The path with its links followed. Errors name it as given, to keep the disk's layout private."""
        try:
            place = (self._root / path).resolve()
            # A loop of links can leave `resolve` with a path that still holds a link.
            if not place.is_relative_to(self._root) or place != place.resolve():
                raise ToolError(f"{path} is outside the working folder; give a path inside it")
            yield place
        except OSError as error:
            raise ToolError(f"{path[:200]!r} can't be used: {error.strerror}") from None
        except (ValueError, RuntimeError):
            raise ToolError(
                f"{path[:200]!r} can't be used: it has a bad character or a loop of links"
            ) from None


def _as_plain_text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
