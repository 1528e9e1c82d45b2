"""What `planhop doctor` says about the store."""

import asyncio
from collections.abc import Iterator, Sequence

from planhop.core.errors import SettingsError, StoreError, UnreadableFileError
from planhop.core.scope import Scope
from planhop.knowledge.digests import digest_of_file
from planhop.knowledge.index import Index, Source
from planhop.knowledge.indexing.entries import fields_of, recipe_of
from planhop.knowledge.indexing.files import is_path, read_bytes, stamp
from planhop.knowledge.report import Finding
from planhop.knowledge.settings import KnowledgeSettings
from planhop.knowledge.within import path_matches

EMPTY = Finding(problem="the store is empty", mend="run `planhop add PATH`")

_START_AGAIN = "restore the store from a backup, or add your files again to a new one with --store"
_REBUILD = "run `planhop add --rebuild`"
_ADD_AGAIN = "run `planhop add` on them or their folder again, or upload them again"


async def check(index: Index, embedder: str, settings: KnowledgeSettings, scope: Scope) -> list[Finding]:
    try:
        if damage := await index.damage():
            return [
                Finding(problem=f"the store is damaged: {' '.join(damage[0].split())}", mend=_START_AGAIN)
            ]
        state = await index.state(scope)
        sources = await index.sources(scope)
        _, lacking = await index.unembedded(embedder, scope, limit=0)
    except (StoreError, SettingsError) as error:
        problem, _, mend = str(error).rpartition("; ")
        return [Finding(problem=problem or mend, mend=mend if problem else _START_AGAIN)]
    if state.embedder is None:
        return [EMPTY]
    findings = []
    if state.embedder != embedder:
        problem = f"the store was indexed with the embedder {state.embedder}, not {embedder}"
        findings.append(Finding(problem=problem, mend=f"{_REBUILD}, or set the embedder back"))
    elif lacking:
        problem = f"{lacking:,} passages have no vectors yet, so they are found by keywords only"
        findings.append(Finding(problem=problem, mend="run `planhop add` to finish them"))
    return findings + await asyncio.to_thread(lambda: list(_about_files(sources, settings)))


def _about_files(sources: Sequence[Source], settings: KnowledgeSettings) -> Iterator[Finding]:
    files = [source for source in sources if is_path(source.key)]
    if gone := [source for source in files if stamp(source.key) is None]:
        mend = "run `planhop remove` on them, or `planhop add` on their folder"
        yield Finding(problem=f"gone since they were indexed: {some_of(gone)}", mend=mend)
    if changed := changed_among(files, settings):
        yield Finding(problem=f"changed since they were indexed: {some_of(changed)}", mend=_ADD_AGAIN)
    if behind := [
        source
        for source in sources
        if source.recipe != recipe_of(settings)
        or source.fields != fields_of(source.key, source.name, source.given, settings)
    ]:
        yield Finding(problem=f"indexed under other settings: {some_of(behind)}", mend=_ADD_AGAIN)
    for glob in settings.metadata:
        if not any(path_matches(glob, path) for source in sources for path in (source.name, source.key)):
            mend = "compare it with the paths that `planhop list` shows"
            yield Finding(problem=f"the metadata rule {glob!r} matches no file", mend=mend)


def changed_among(sources: Sequence[Source], settings: KnowledgeSettings) -> list[Source]:
    return [each for each in sources if is_path(each.key) and stamp(each.key) and _changed(each, settings)]


def _changed(source: Source, settings: KnowledgeSettings) -> bool:
    try:
        return (
            bool(source.digest) and digest_of_file(read_bytes(source.key, settings.limits)) != source.digest
        )
    except UnreadableFileError:
        return True


def some_of(sources: Sequence[Source]) -> str:
    more = f" and {len(sources) - 3:,} more" if len(sources) > 3 else ""
    return ", ".join(source.name for source in sources[:3]) + more
