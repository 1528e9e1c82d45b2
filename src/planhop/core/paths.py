"""Paths in settings."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo


def _beside_settings(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


SettingsPath = Annotated[Path, AfterValidator(_beside_settings)]
"""A relative one is taken from the settings file's folder, passed as `context={"folder": ...}`."""

SettingsSource = Annotated[
    Annotated[str, Field(pattern=r"(?i)^(\w+::)*[a-z][\w+.-]+://")] | SettingsPath,
    Field(union_mode="left_to_right"),
]
"""A path, or a URL, which stays as it is written."""
