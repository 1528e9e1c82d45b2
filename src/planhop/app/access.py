"""Who may read what, by the settings. Settings that would leave a way around a limit are refused."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from pathlib import Path

from planhop.app.settings import BrandSettings, Settings
from planhop.core.errors import SettingsError
from planhop.core.scope import EVERYONE, Access, AccessTable, Scope
from planhop.knowledge.indexing.files import is_url, resolved
from planhop.knowledge.indexing.remote import is_remote

_FILES = "tools.files"


def access_in(settings: Settings) -> Access:
    access = Access(partial(_table, settings))
    for brand, own in {Scope().brand: settings, **settings.brands}.items():
        if isinstance(table := access.table_of(brand), Mapping):
            heading = "" if own is settings else f"brands.{brand}."
            _require_tools_named(own, table, heading)
            _require_apart(own, access, brand, heading)
    return access


def _table(settings: Settings, brand: str) -> AccessTable | None:
    """A shop indexes its own products, which are for the public."""
    table = settings.access_of(brand)
    if not (isinstance(table, Mapping) and settings.brands.get(brand, settings).shop):
        return table
    from planhop.shop.catalogue.catalogue import COLLECTION

    return {**table, COLLECTION: EVERYONE}


def _require_tools_named(own: BrandSettings, table: Mapping[str, object], heading: str) -> None:
    """Only whoever set a tool up knows what it reaches."""
    for name, _ in own.tools.each():
        if name not in table:
            raise SettingsError(
                f"[access] does not say who may use {heading}{name}, which may reach limited data; "
                f'add {name} = ["GROUP"] to it, or {name} = "everyone"'
            )


def _require_apart(own: BrandSettings, access: Access, brand: str, heading: str) -> None:
    """Or else whichever source was refreshed first would decide who reads a file."""
    sources = [*_sources(own)]
    folder = [(_FILES, _FILES, str(own.tools.files.folder))] if own.tools.files else []
    for (name, collection, place), (other, wider, its_place) in product(sources, sources + folder):
        if access.widens(brand, collection, wider) and (_holds(place, its_place) or _holds(its_place, place)):
            raise SettingsError(
                f"{heading}{other} overlaps {heading}{name}, and is open to more than its collection "
                f"{collection!r}; keep their files apart, or give both the same groups in [access]"
            )


def _sources(own: BrandSettings) -> Iterator[tuple[str, str, str]]:
    """Each with its name in the settings, its collection and its place."""
    for name, source in own.sources.items():
        yield f"sources.{name}", source.collection, str(source.path)
    for collection, paths in own.team.documents.items():
        yield from ((f"team.documents.{collection}", collection, str(path)) for path in paths)


def _holds(outer: str, inner: str) -> bool:
    is_one_page = is_url(outer) and not outer.endswith("*")
    return inner == outer if is_one_page else _as_path(inner).is_relative_to(_as_path(outer))


def _as_path(place: str) -> Path:
    if is_url(place) or is_remote(place):
        return Path(place.removesuffix("*"))
    return resolved(place.removeprefix("file://"))
