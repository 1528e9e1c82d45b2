"""What uploaded files are called, and how far their indexing has come."""

import asyncio
import re
import secrets
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import PurePosixPath

from fastapi import Request

from planhop.core.errors import InputError
from planhop.core.scope import Scope
from planhop.knowledge.digests import digest_of_file
from planhop.knowledge.indexing.files import Supplied
from planhop.knowledge.report import AddReport, Progress
from planhop.server.problems import as_problem

_LONGEST_PART = 200
_DEEPEST = 10
_ENDED_KEPT = 20
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"|?*\ud800-\udfff]')


def plain_name(given: str) -> str:
    """A relative path that stays inside whatever folder it is put in, on any system."""
    parts = [
        _UNSAFE.sub("_", part).strip() for part in re.split(r"[/\\]", unicodedata.normalize("NFC", given))
    ]
    if any(not part.strip(". ") for part in parts):
        raise InputError(f"{given!r} is not a plain file name; send one such as reports/2024.pdf")
    if len(parts) > _DEEPEST or any(len(part.encode()) > _LONGEST_PART for part in parts):
        raise InputError(f"the name {given[:40]!r}... is too long; shorten it")
    return "/".join(parts)


def upload_name(given: str, collection: str) -> str:
    """A document is cited and opened by its name alone, so each collection's uploads have their own."""
    folder = "uploads" if collection == "default" else f"uploads ({collection})"
    return f"{folder}/{plain_name(given)}"


def sorted_out(
    files: Sequence[Supplied], held: Mapping[str, str], *, rename: bool
) -> tuple[list[Supplied], list[int]]:
    """Those that replace nothing, and the places of the rest. `held` has digests by key. It blocks."""
    held, free, taken = dict(held), [], []
    for place, file in enumerate(files):
        digest = digest_of_file(file.content)
        names = _namesakes(file) if rename else [file]
        if fit := next((each for each in names if held.setdefault(each.key, digest) == digest), None):
            free.append(fit)
        else:
            taken.append(place)
    return free, taken


def _namesakes(file: Supplied) -> Iterator[Supplied]:
    yield file
    path = PurePosixPath(file.name)
    for number in count(2):
        yield replace(file, name=str(path.with_stem(f"{path.stem} ({number})")))


@dataclass
class Upload:
    """One request's files. It has ended once it has a `report` or an `error`."""

    collection: str
    files: list[str]
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    progress: Progress | None = None
    report: AddReport | None = None
    error: str = ""

    @property
    def ended(self) -> bool:
        return bool(self.report or self.error)

    def end(self, indexing: asyncio.Task[AddReport]) -> None:
        if indexing.cancelled():
            self.error = "the server is stopping; upload the files again when it is back"
        elif isinstance(error := indexing.exception(), Exception):
            self.error = as_problem(error).message
        else:
            self.report = indexing.result()


class Uploads:
    """Those that this process is indexing, and each user's last few, for a page that has been reloaded."""

    def __init__(self) -> None:
        self._by_scope: defaultdict[Scope, list[Upload]] = defaultdict(list)

    def add(self, upload: Upload, scope: Scope) -> None:
        uploads = self._by_scope[scope]
        for old in [each for each in uploads if each.ended][:-_ENDED_KEPT]:
            uploads.remove(old)
        uploads.append(upload)

    def of(self, scope: Scope) -> list[Upload]:
        return self._by_scope[scope]

    def awaited(self, brand: str, collection: str) -> list[str]:
        uploads = (each for scope, own in self._by_scope.items() if scope.brand == brand for each in own)
        return [
            name
            for each in uploads
            if each.collection == collection and not each.ended
            for name in each.files
        ]


def uploads_of(request: Request) -> Uploads:
    uploads: Uploads = request.app.state.uploads
    return uploads
