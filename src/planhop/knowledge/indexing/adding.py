"""One call of `add`: brings a collection in line with some files, folders and web pages."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from planhop.core.errors import PlanhopError, UnreadableFileError, UnwantedFileError
from planhop.core.scope import Scope
from planhop.knowledge.digests import digest_of_file
from planhop.knowledge.index import Entry, Index, Source
from planhop.knowledge.indexing.crawling import Crawler
from planhop.knowledge.indexing.embedding import BATCH, embed_and_keep, texts_of
from planhop.knowledge.indexing.entries import Change, fields_of, make_entry, reason_in, recipe_of
from planhop.knowledge.indexing.files import (
    Found,
    Listing,
    Stamp,
    Supplied,
    holds_private_key,
    is_file,
    is_path,
    is_url,
    list_sources,
    read_bytes,
    stamp,
)
from planhop.knowledge.indexing.jobs.job import Job, Workers
from planhop.knowledge.indexing.jobs.staged import Outcome, Staged
from planhop.knowledge.indexing.reader_process import ReaderProcess, is_slight
from planhop.knowledge.indexing.remote import RemoteFile, is_remote, of_content
from planhop.knowledge.indexing.removing import left_out, require_no_empty_mount
from planhop.knowledge.readers import can_read, suffix_for
from planhop.knowledge.report import AddReport, Moved, OnProgress, Progress, Skipped
from planhop.knowledge.settings import KnowledgeSettings
from planhop.models.encoders import Embedder

Fetch = Callable[[str], Awaitable[tuple[bytes, str]]]
"""Gives a URL's body and content type, or raises a `PlanhopError`."""

IS_LIMITED = "it is in the limited collection"

_BATCH_PASSAGES = 256
_ATTEMPTS = 3
_HOLDS_A_KEY = "it holds a private key"

_PIECE_FILES = 32
_PIECE_BYTES = 250_000
_OVERTAKEN = "a later add or remove took its place"


@dataclass
class Adding:
    """Deletions come first, then the files in batches, then again any file that was touched meanwhile.

    Vectors are left to follow, unless all that was stored makes one batch.
    """

    index: Index
    embedder: Embedder
    settings: KnowledgeSettings
    fetch: Fetch | None
    scope: Scope
    collection: str
    given: dict[str, str] | None
    on_progress: OnProgress | None
    staged: Staged | None
    """In a store where workers may be storing what an earlier call handed over."""
    crawler: Crawler
    limited: Mapping[Path, str]
    """The collection of each file and folder that has fewer readers there than it would have here."""

    def __post_init__(self) -> None:
        self._before: dict[str, Source] = {}
        self._stored: dict[str, Source] = {}
        self._awaited: dict[str, Source] = {}
        self._keys_by_name: dict[str, str] = {}
        self._by_digest: defaultdict[str, list[Source]] = defaultdict(list)
        self._moved_from: dict[str, Source] = {}
        self._stamps: dict[str, Stamp | None] = {}
        self._skipped: dict[str, Skipped] = {}
        self._warnings: dict[str, list[str]] = {}
        self._reader = ReaderProcess(self.settings, self.scope)
        self._first_texts: dict[bytes, str] = {}
        self._is_first = False

    async def run(
        self, sources: Sequence[str | Supplied | Listing], *, remove_all: bool = False
    ) -> AddReport:
        """`remove_all` lets a folder that has become empty take all of its documents with it."""
        try:
            return await self._run(await asyncio.to_thread(list_sources, sources), remove_all)
        finally:
            await self._reader.close()

    async def _run(self, listing: Listing, remove_all: bool) -> AddReport:
        state = await self.index.state(self.scope)
        state.require(self.embedder.name)
        self._is_first = state.embedder is None
        for source in await self.staged.awaited(self.scope, self.collection) if self.staged else ():
            self._awaited[source.key] = source
            self._keys_by_name[source.name] = source.key
        for source in await self.index.sources(self.scope, self.collection):
            self._before[source.key] = self._stored[source.key] = source
            self._keys_by_name[source.name] = source.key
            if source.key not in listing.found and is_path(source.key):
                self._by_digest[source.digest].append(source)
        known = self._awaited | self._stored
        gone = await asyncio.to_thread(left_out, listing, known)
        for key in filter(is_remote, gone):
            self._by_digest[of_content(known[key].digest)].append(known[key])
        if not remove_all:
            await asyncio.to_thread(require_no_empty_mount, listing, known, gone)
        await self._drop([*gone, *await self.crawler.expand(listing, known, self._tell)])
        pending = list(listing.found.values())
        for _ in range(_ATTEMPTS):
            await self._index_all(pending)
            pending = await asyncio.to_thread(self._touched, listing)
            if not pending:
                break
        for found in pending:
            reason = "it kept changing while it was indexed; add it again when it is finished"
            await self._give_up(found, reason, outdated=True)
        await self.index.tidy(self.scope)
        return self._report(listing)

    def _touched(self, listing: Listing) -> list[Found]:
        files = (found for found in listing.found.values() if is_path(found.key))
        return [f for f in files if f.key not in self._stamps or self._stamps[f.key] != stamp(f.key)]

    async def _index_all(self, files: Sequence[Found]) -> None:
        batch: list[Entry] = []
        passages = 0
        for done, found in enumerate(files):
            self._tell(Progress(stage="files", done=done, total=len(files), name=found.name))
            if (change := await self._read(found)) and (entry := await self._entry(found, change)):
                batch.append(entry)
                passages += sum(len(document.passages) for document in entry.documents)
            if passages >= _BATCH_PASSAGES:
                await self._store(batch)
                batch, passages = [], 0
        if batch:
            await self._store(batch)
        if len(self._first_texts) <= BATCH:
            async for done in embed_and_keep(self._first_texts, self.index, self.embedder, self.scope):
                self._tell(Progress(stage="passages", done=done, total=len(self._first_texts)))
        self._tell(Progress(stage="files", done=len(files), total=len(files)))

    async def _read(self, found: Found) -> Change | None:
        """`None` when there is nothing to store: the source is unchanged, or can't be read."""
        self._skipped.pop(found.key, None)
        if limited := self._limited_to(found):
            self._stamps[found.key] = stamp(found.key) if is_path(found.key) else None
            reason = (
                f"{IS_LIMITED} {limited!r}, and more would read it here; "
                "name that collection, or remove it from there first"
            )
            self._skip(found.key, found.name, reason)
            return None
        try:
            if found.supplied:
                content = found.supplied.content
                return await asyncio.to_thread(self._change, found, content, Path(found.name).name)
            if found.remote:
                return await asyncio.to_thread(self._read_remote, found, found.remote)
            if not is_url(found.key):
                return await asyncio.to_thread(self._read_file, found)
            if page := await self._download(found):
                return await asyncio.to_thread(self._change, found, *page)
        except UnreadableFileError as error:
            failed = str(error) != _HOLDS_A_KEY or bool(found.supplied)
            gone = isinstance(error.__cause__, FileNotFoundError)
            outdated = gone or isinstance(error, UnwantedFileError)
            await self._give_up(found, str(error), outdated=outdated, failed=failed)
        return None

    def _limited_to(self, found: Found) -> str | None:
        """A new file in a limited folder counts too, unless the user named something within that folder."""
        if not self.limited or found.supplied or found.key in self._stored:
            return None
        file = Path(found.key)
        places = [file, *(folder for folder in file.parents if folder.is_relative_to(found.root))]
        return next(filter(None, map(self.limited.get, places)), None)

    async def _entry(self, found: Found, change: Change) -> Entry | None:
        try:
            if found.supplied and found.supplied.seconds and not is_slight(change.data):
                entry, warnings = await self._reader.make_entry(change, found.supplied.seconds)
            else:
                entry, warnings = await asyncio.to_thread(make_entry, change, self.settings, self.scope)
        except UnreadableFileError as error:
            outdated = isinstance(error, UnwantedFileError)
            await self._give_up(found, reason_in(error, change.file_name), outdated=outdated)
            return None
        self._warnings[change.source.name] = warnings
        return entry

    def _read_file(self, found: Found) -> Change | None:
        self._stamps[found.key] = stamp(found.key)
        return self._change(found, read_bytes(found.key, self.settings.limits), Path(found.name).name)

    def _read_remote(self, found: Found, file: RemoteFile) -> Change | None:
        name, known = Path(found.name).name, self._stored.get(found.key)
        if known and file.is_stored_as(known.digest) and not self._change(found, b"", name, known.digest):
            return None
        data = file.read(self.settings.limits)
        return self._change(found, data, name, file.digest(data))

    async def _download(self, found: Found) -> tuple[bytes, str] | None:
        """The body, and a file name to read it by. A page that can't be reached keeps its stored text."""
        try:
            if self.fetch is None:
                raise PlanhopError("web pages can't be fetched here; save it as a file and add that")
            name = PurePosixPath(unquote(urlsplit(found.key).path)).name or "index"
            data, content_type = self.crawler.pages.get(found.key) or await self.fetch(found.key)
        except (PlanhopError, OSError, ValueError) as error:
            self._skipped[found.key] = Skipped(
                name=found.name, reason=str(error) or "it did not answer in time"
            )
            return None
        suffix = suffix_for(content_type)
        if suffix in (None, ".txt") and can_read(name):  # servers send Markdown and CSV as plain text
            return data, name
        if suffix is None:
            raise UnreadableFileError(
                f"{content_type or 'an unstated type'} is not read; link to a page or a file"
            )
        return data, PurePosixPath(name).stem + suffix

    def _change(self, found: Found, data: bytes, file_name: str, digest: str = "") -> Change | None:
        digest = digest or digest_of_file(data)
        awaited = self._awaited.get(found.key)
        known = awaited or self._stored.get(found.key)
        was_named = found.was_named or (known and known.root == known.key and not found.supplied)
        if not was_named and holds_private_key(file_name, data):
            raise UnwantedFileError(_HOLDS_A_KEY)
        earlier = known or (self._origin(found, digest) if not found.supplied else None)
        given = self.given if self.given is not None else earlier.given if earlier else {}
        name = known.name if known else self._free_name(found)
        fields = fields_of(found.key, name, given, self.settings)
        source = Source(
            self.collection, found.key, name, found.root, digest, recipe_of(self.settings), given, fields
        )
        if known and not awaited and replace(source, root=known.root) == known:
            return None
        return Change(source, data, file_name)

    def _origin(self, found: Found, digest: str) -> Source | None:
        """The stored file that `found` was moved from: one with the same bytes, no longer in its place."""
        candidates = self._by_digest.get(of_content(digest), [])
        while candidates and found.key not in self._moved_from:
            if stamp((source := candidates.pop()).key) is None:
                self._moved_from[found.key] = source
                if self._keys_by_name.get(source.name) == source.key:
                    del self._keys_by_name[source.name]
        return self._moved_from.get(found.key)

    def _free_name(self, found: Found) -> str:
        """Seen from two working folders, two files may have one path. The later goes by its full path."""
        return found.name if self._keys_by_name.setdefault(found.name, found.key) == found.key else found.key

    async def _store(self, batch: Sequence[Entry]) -> None:
        if self._is_first:  # a store is not to be bound to an embedder that does not work
            await self.embedder.embed(["?"], "query")
            self._is_first = False
        sources = [entry.source for entry in batch]
        outdated = await asyncio.to_thread(lambda: {each.key for each in sources if self._outdated(each)})
        await self._drop(self._origins(sources))
        for key in outdated:
            self._stamps.pop(key, None)  # so that it counts as touched
        if fresh := [entry for entry in batch if entry.source.key not in outdated]:
            await self._call_off([entry.source.key for entry in fresh])
            await self.index.put(fresh, self.embedder.name, self.scope)
            self._stored.update((entry.source.key, entry.source) for entry in fresh)
            if len(self._first_texts) <= BATCH:
                self._first_texts |= texts_of(fresh)

    def _origins(self, sources: Sequence[Source]) -> list[str]:
        return [self._moved_from[source.key].key for source in sources if source.key in self._moved_from]

    def _outdated(self, source: Source) -> bool:
        if not is_path(source.key):
            return False
        try:
            return digest_of_file(read_bytes(source.key, self.settings.limits)) != source.digest
        except UnreadableFileError:
            return True

    async def _give_up(self, found: Found, reason: str, *, outdated: bool, failed: bool = True) -> None:
        """Only a file that has changed loses its text. Any other's may be the last good copy."""
        if outdated and is_file(found.key):
            await self._drop([found.key])
        self._skip(found.key, found.name, reason, failed=failed)

    def _skip(self, key: str, name: str, reason: str, *, failed: bool = True) -> None:
        if key in self._stored:
            reason += ". The earlier copy stays"
        self._skipped[key] = Skipped(name=name, reason=reason, failed=failed)

    async def _drop(self, keys: Sequence[str]) -> None:
        stored = [self._stored.pop(key) for key in keys if key in self._stored]
        if sources := stored + await self._call_off(keys):
            await self.index.remove(self.scope, sources=sources)
            for source in sources:
                if self._keys_by_name.get(source.name) == source.key:
                    del self._keys_by_name[source.name]

    async def _call_off(self, keys: Sequence[str]) -> list[Source]:
        """Gives those that were awaited, as any of them may have been stored since."""
        awaited = [self._awaited.pop(key) for key in keys if key in self._awaited]
        if self.staged:
            await self.staged.call_off(awaited, self.scope)
        return awaited

    def _tell(self, progress: Progress) -> None:
        if self.on_progress:
            self.on_progress(progress)

    def _report(self, listing: Listing) -> AddReport:
        before, stored = self._before, self._stored
        now = [stored[key] for key in listing.found if key in stored and key not in self._skipped]
        moves = [(self._moved_from[s.key], s) for s in now if s.key in self._moved_from]
        origins = {old.key for old, _ in moves}
        return AddReport(
            added=tuple(s.name for s in now if s.key not in before and s.key not in self._moved_from),
            updated=tuple(s.name for s in now if s.key in before and s != before[s.key]),
            moved=tuple(Moved(old=old.name, new=new.name) for old, new in moves),
            removed=tuple(s.name for key, s in before.items() if key not in stored and key not in origins),
            unchanged=tuple(s.name for s in now if s == before.get(s.key)),
            skipped=(
                *(self._skipped[key] for key in listing.found if key in self._skipped),
                *listing.skipped,
            ),
            warnings=tuple(f"{s.name}: {warning}" for s in now for warning in self._warnings.get(s.name, ())),
        )


@dataclass
class AddingByWorkers(Adding):
    """Decides what has changed, and leaves the rest to the workers."""

    workers: Workers

    async def _index_all(self, files: Sequence[Found]) -> None:
        job = Job(self.workers, self.embedder.name, self.settings, self.scope, self.on_progress)
        batch: list[Change] = []
        for done, found in enumerate(files):
            await job.tell(done - len(batch), len(files), found.name)
            if change := await self._read(found):
                batch.append(change)
            if len(batch) >= _PIECE_FILES or sum(len(each.data) for each in batch) >= _PIECE_BYTES:
                await self._hand_over(batch, job)
                batch = []
        await self._hand_over(batch, job)
        for source, outcome in await job.outcomes(len(files)):
            self._note(source, outcome)

    async def _hand_over(self, batch: Sequence[Change], job: Job) -> None:
        await self._drop(self._origins([change.source for change in batch]))
        await job.hand_over(batch)

    def _note(self, source: Source, outcome: Outcome) -> None:
        self._awaited.pop(source.key, None)
        if outcome.overtaken:
            self._skipped[source.key] = Skipped(name=source.name, reason=_OVERTAKEN, failed=False)
        elif outcome.unreadable:
            if outcome.outdated:
                self._stored.pop(source.key, None)
            self._skip(source.key, source.name, outcome.unreadable)
        else:
            self._stored[source.key], self._warnings[source.name] = source, [*outcome.warnings]
