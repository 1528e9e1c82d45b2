"""What `store` names: a folder, or a PostgreSQL database."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import PlainValidator, ValidationInfo

from planhop.core.errors import SettingsError

_SCHEME = re.compile(r"([A-Za-z][\w+.-]+):/")


@dataclass(frozen=True)
class DatabaseUrl:
    """As text it is fit to show: the password and the options, which may hold one, are left out."""

    whole: str = field(repr=False)

    def __str__(self) -> str:
        scheme, _, rest = self.whole.partition("://")
        login, _, place = re.split(r"[?&](?:ssl)?password=", rest)[0].rpartition("@")
        user = login.partition(":")[0]
        return f"{scheme}://{user}{'@' * bool(user)}{place.partition('?')[0]}"


Location = Path | DatabaseUrl


def location_of(given: str | os.PathLike[str] | DatabaseUrl, beside: Path = Path()) -> Location:
    """A relative folder is taken from `beside`."""
    if isinstance(given, DatabaseUrl):
        return given
    text = os.fspath(given).strip()
    if text.startswith(("postgresql://", "postgres://")):
        return DatabaseUrl(text)
    if scheme := _SCHEME.match(text):
        raise SettingsError(
            f"a store can't be at a {scheme[1]}: address like this one; "
            "name a folder, or write postgresql://USER@HOST/DATABASE"
        )
    return beside / Path(given).expanduser()


def _in_settings(given: object, info: ValidationInfo) -> Location:
    if not isinstance(given, str | os.PathLike | DatabaseUrl):
        raise ValueError("it should be a folder or a postgresql:// URL, in quotes")
    return location_of(given, (info.context or {}).get("folder", Path()))


SettingsLocation = Annotated[Location, PlainValidator(_in_settings)]
