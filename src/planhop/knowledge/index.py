"""What knowledge asks of the place where it is kept."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from planhop.core.errors import SettingsError
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.knowledge.chunking import Chunk
from planhop.knowledge.passage import Passage
from planhop.knowledge.tables import StoredTable, TypedRow, TypedTable
from planhop.knowledge.within import Within
from planhop.store.database import Connection

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Source:
    """A file or web page as it was when it was indexed. Within a collection, `key` tells them apart."""

    collection: str
    key: str
    """The resolved path, the URL, or a mark and the name of a file that was supplied."""
    name: str
    """The path as the user gave it."""
    root: str
    """The resolved file or folder that the user added, or the URL."""
    digest: str
    """Of its bytes. Empty once some of its documents have been removed."""
    recipe: str
    """Of the settings that it was cut by."""
    given: dict[str, str]
    """The fields that it was added with."""
    fields: dict[str, str]
    """All of the user's fields: those of the settings' rules, and `given`."""


@dataclass(frozen=True, slots=True)
class NewPassage:
    id: str
    chunk: Chunk
    context: str
    """What the embedder reads before the text."""
    digest: bytes | None
    """Of context and text; it names the vector. `None` for a passage that is found by keywords only."""


@dataclass(frozen=True, slots=True)
class NewDocument:
    name: str
    title: str
    labels: tuple[str, ...]
    """Keywords for each of its passages, as its headings are: the title, and the file's name."""
    metadata: dict[str, str]
    """Always with `path`, which is its source's name."""
    passages: tuple[NewPassage, ...]
    tables: tuple[TypedTable, ...] = ()


@dataclass(frozen=True, slots=True)
class Entry:
    """All that is stored for one source."""

    source: Source
    documents: tuple[NewDocument, ...]
    """With none, the source is removed."""
    fence: Callable[[Connection], None] | None = None
    """Runs last in the transaction that stores it, and raises if it is no longer wanted."""


class StoredDocument(Record):
    name: str
    title: str
    collection: str
    passages: int
    metadata: dict[str, str]


class StoredFile(Record):
    """A file, an upload or a web page, with all the documents that came of it."""

    name: str
    title: str
    """Its document's, if it has just one."""
    collection: str
    documents: int
    passages: int


@dataclass(frozen=True)
class Page(Generic[T]):
    total: int
    offset: int
    items: list[T]


@dataclass(frozen=True)
class IndexState:
    version: int = 0
    """Grows with every change to the brand's text, but not as vectors follow."""
    embedder: str | None = None
    """The model that makes the vectors; `None` while there are no passages."""

    def require(self, embedder: str) -> None:
        if self.embedder not in (None, embedder):
            raise SettingsError(
                f"the store was indexed with the embedder {self.embedder}, not {embedder}; "
                "run `planhop add --rebuild`, or set the embedder back"
            )


class Index(Protocol):
    """Each call is atomic, and sees only the brand of its `scope`. Searches give their best first."""

    @property
    def cache_folder(self) -> Path:
        """Where files that are derived from the index may be kept."""

    async def state(self, scope: Scope) -> IndexState: ...

    async def missing_vectors(self, digests: Collection[bytes], embedder: str, scope: Scope) -> set[bytes]:
        """Those that a stored passage still waits for."""

    async def keep_vectors(
        self, digests: Sequence[bytes], vectors: NDArray[np.float32], embedder: str, scope: Scope
    ) -> None:
        """Only those of stored passages are kept, so that nothing stays of text that has been removed."""

    async def put(self, entries: Sequence[Entry], embedder: str, scope: Scope) -> None:
        """Adds or replaces sources, whose vectors may follow. Refused unless `embedder` is the brand's."""

    async def remove(
        self,
        scope: Scope,
        *,
        sources: Sequence[Source] = (),
        documents: Sequence[StoredDocument] = (),
    ) -> None:
        """Their vectors stay until `tidy`, as a file that has moved will need them again."""

    async def tidy(self, scope: Scope) -> None:
        """Ends a run of changes: drops the vectors that only removed or replaced passages used."""

    async def scrub(self) -> None:
        """Clears the files of what is left in them of removed text, as far as the store can."""

    async def unembedded(
        self,
        embedder: str,
        scope: Scope,
        limit: int,
        *,
        collection: str | None = None,
        passage_ids: Collection[str] | None = None,
    ) -> tuple[dict[bytes, str], int]:
        """Up to `limit` of the texts that lack a vector from `embedder`, by digest; and how many lack one."""

    async def switch_embedder(self, embedder: str, scope: Scope) -> bool:
        """Makes `embedder` the brand's and drops all other vectors, unless a passage still lacks its own."""

    async def by_keywords(self, terms: Sequence[str], scope: Scope, within: Within, k: int) -> list[Passage]:
        """Passages with any of `terms`, which are as `terms.query_terms` gives them."""

    async def by_vector(
        self, vector: NDArray[np.float32], embedder: str, scope: Scope, within: Within, k: int
    ) -> list[Passage]:
        """Among the passages that have a vector. Refused unless `embedder` is the brand's."""

    async def by_title(
        self, keys: Sequence[str], scope: Scope, within: Within, k: int
    ) -> dict[str, list[Passage]]:
        """For each of `keys` that is among some titles' `terms.title_keys`, up to `k` opening passages."""

    async def has_passages(self, scope: Scope, within: Within) -> bool: ...

    async def passages(self, document: str, scope: Scope) -> list[Passage]:
        """In reading order."""

    async def by_ids(self, passage_ids: Collection[str], scope: Scope) -> list[Passage]:
        """Those that have been neither changed nor removed."""

    async def sources(self, scope: Scope, collection: str | None = None) -> list[Source]: ...

    async def documents(self, scope: Scope, collection: str | None = None) -> list[StoredDocument]: ...

    async def collections(self, scope: Scope) -> list[str]: ...

    async def page_of_files(
        self, scope: Scope, collections: Sequence[str], offset: int, limit: int
    ) -> Page[StoredFile]: ...

    async def page_of_documents(
        self, scope: Scope, collections: Sequence[str], offset: int, limit: int
    ) -> Page[StoredDocument]: ...

    async def page_of_passages(
        self, document: str, scope: Scope, collections: Sequence[str], at: int | str, limit: int
    ) -> Page[Passage]:
        """In reading order, from the offset `at`, or around the passage with that id."""

    async def tables(self, scope: Scope) -> list[StoredTable]:
        """By document and place. Two may have the same name."""

    async def table_rows(self, table_id: str, scope: Scope) -> list[TypedRow] | None:
        """`None` when there is no such table any more."""

    async def damage(self) -> list[str]:
        """What is wrong with the stored data itself. A fault that has a milder mend is a `StoreError`."""

    async def close(self) -> None: ...
