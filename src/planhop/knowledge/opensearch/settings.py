"""Where a cluster is, and what it is used for."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, model_validator

from planhop.core.paths import SettingsPath
from planhop.core.record import Record
from planhop.core.scope import Scope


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
    username_env: str | None = None
    password_env: str | None = None
    """The two variables for basic authentication."""
    ca_file: SettingsPath | None = None
    """The certificates to trust, in place of the usual ones."""
    seconds: PositiveFloat = 10
    """For one search."""

    @model_validator(mode="after")
    def _has_both_or_neither(self) -> Self:
        if (self.username_env is None) != (self.password_env is None):
            raise ValueError("give both username_env and password_env, or neither")
        return self


class KeywordIndexSettings(ClusterSettings):
    index: _Prefix = "planhop"
    """How the index's name starts. The store's id follows."""
    shards: Annotated[int, Field(ge=1, le=1024)] = 1
    replicas: NonNegativeInt = 1
    """Both count only when the index is made."""


class ExistingIndexSettings(ClusterSettings):
    index: IndexPattern
    text: Annotated[tuple[_FieldName, ...], Field(min_length=1, max_length=10)]
    """The fields that are searched and read, in reading order."""
    title: _FieldName | None = None
    brand: str = Scope().brand
    collection: str | None = None
    """By default, the name that it has in the settings."""
