"""The `[knowledge]` settings, with those of its OpenSearch clusters."""

import re
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from planhop.core.paths import SettingsPath
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.within import as_text

FieldValue = Annotated[str, BeforeValidator(as_text)]


def _matching(pattern: str, mend: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(mend)
        return text

    return AfterValidator(check)


_Url = Annotated[
    str,
    _matching(
        r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:[1-9]\d{0,4})?(/[\w./-]*)?",
        "write it like https://search.example.com:9200; a password goes in the variable of password_env",
    ),
]
_Prefix = Annotated[
    str, _matching(r"[a-z0-9][a-z0-9._-]{0,199}", "use lower-case letters, digits, dots and dashes")
]
IndexPattern = Annotated[
    str,
    _matching(
        r"(?![_.-])[\w.*-]{1,255}", 'name one index or alias, or a pattern such as "logs-*", with no commas'
    ),
]
_FieldName = Annotated[str, _matching(r"[^*^,\s][^*^,]*", "name one field, with no * or ^")]


class ClusterSettings(Record):
    url: _Url
    """One address of the OpenSearch cluster, such as a load balancer's. A URL with a password is refused."""
    username_env: str | None = None
    """The environment variable that holds the user name for basic authentication."""
    password_env: str | None = None
    """The environment variable that holds its password."""
    ca_file: SettingsPath | None = None
    """The certificates to trust, in place of the system's. A certificate is always checked."""
    seconds: PositiveFloat = 10
    """The time allowed for one search. A write to the keyword index has 120 seconds."""

    @model_validator(mode="after")
    def _has_both_or_neither(self) -> Self:
        if (self.username_env is None) != (self.password_env is None):
            raise ValueError("give both username_env and password_env, or neither")
        return self


class KeywordIndexSettings(ClusterSettings):
    """With this table, the store's keyword index is kept in OpenSearch."""

    index: _Prefix = "planhop"
    """How the index's name starts. The store's id follows."""
    shards: Annotated[int, Field(ge=1, le=1024)] = 1
    """The index's shards. It counts only when the index is made."""
    replicas: NonNegativeInt = 1
    """The replicas of each shard. It counts only when the index is made."""


class ExistingIndexSettings(ClusterSettings):
    """An OpenSearch index of your own, which is searched beside the store."""

    index: IndexPattern
    """An index, an alias, or a pattern such as `wiki-*`."""
    text: Annotated[tuple[_FieldName, ...], Field(min_length=1, max_length=10)]
    """The fields that are searched and read, in reading order."""
    title: _FieldName | None = None
    """The field that holds a document's title."""
    date: _FieldName | None = None
    """The field that holds a document's date, as in `2022-06-30`. Filters know it as `date`."""
    brand: str = Scope().brand
    """The brand that may search it."""
    collection: str | None = None
    """The collection that its documents belong to. By default, the table's name."""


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
