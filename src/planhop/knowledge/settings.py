"""The `[knowledge]` settings."""

from typing import Annotated

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt

from planhop.core.record import Record
from planhop.knowledge.opensearch.settings import ExistingIndexSettings, KeywordIndexSettings
from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.within import as_text

FieldValue = Annotated[str, BeforeValidator(as_text)]


class KnowledgeSettings(Record):
    """How documents are indexed and searched."""

    chunk_characters: int = Field(default=900, ge=100)
    """The length that a passage aims for, when a document is split."""
    embedded_rows: NonNegativeInt = 2000
    """A table's rows past this many are found by keywords and SQL only."""
    rerank_depth: PositiveInt = 16
    """How many candidates the reranker reads in a search."""
    glossary: dict[str, tuple[str, ...]] = {}
    """For each term, the other ways to say it, as in `capex = ["capital expenditures"]`."""
    metadata: dict[str, dict[str, FieldValue]] = {}
    """For each path glob, the fields that its files get, as in `"*-2022.pdf" = { year = 2022 }`. A later rule
    overrules an earlier one.
    """
    limits: ReadLimits = ReadLimits()
    opensearch: KeywordIndexSettings | None = None
    """With it, keyword searches go to OpenSearch."""
    indices: dict[str, ExistingIndexSettings] = {}
    """The user's own OpenSearch indices, which are searched beside the store."""
