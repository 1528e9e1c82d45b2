"""A new shop's settings, as tables to start with and as a commented planhop.toml."""

import json
import os
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from planhop.core.scope import Scope
from planhop.knowledge.indexing.files import is_url
from planhop.shop.settings.columns import ColumnSettings
from planhop.shop.setup.rules import Rule

_ABOUT = {
    "shop": "The name that shoppers see, and the currency of your prices.",
    "shop.catalogue": "The export is imported again when it changes. Links need site_url, and pictures\n"
    "that the export gives only as paths need image_url.",
    "shop.catalogue.columns": "Which column of the export is which. Others are not imported.",
    "team.documents": "Help pages: files, folders, or a site's address that ends in *.",
    "server.origins": "The sites whose pages may show the widget.",
    "http": "The help pages are on a private network.",
}
_NO_ORDERS = """\
No orders are connected, and shoppers who ask about one are told so. These rules take effect once
you add [shop.platform], in place of the export, or a file of orders as seed."""


@dataclass
class NewShop:
    brand: str
    name: str
    currency: str
    export: str | None
    pages: list[str]
    site: str
    model: str | None
    private: list[str]
    image_url: str = ""
    columns: ColumnSettings | None = None
    is_sound: bool = True
    """Otherwise the export is named in a comment, so that it is not imported with the wrong columns."""
    rules: list[tuple[Rule, bool]] = field(default_factory=list)
    """Each with whether the owner confirmed it."""

    def config(self) -> dict[str, Any]:
        """For this process, which imports the export by itself."""
        config: dict[str, Any] = {}
        for name, values in self._tables(None).items():
            table = config
            for key in self._keys(name):
                table = table.setdefault(key, {})
            table |= {key: value for key, value in values.items() if key != "products"}
        return config

    def toml(self, folder: Path) -> str:
        """For a file in `folder`."""
        lines = ["# Written by `planhop shop init`. After a change, `planhop doctor` checks it."]
        for name, values in self._tables(folder).items():
            lines += self._heading(name, _ABOUT.get(name, ""))
            for key, value in values.items():
                is_off = key == "products" and not self.is_sound
                lines.append(f"{'# ' * is_off}{_key(key)} = {_value(value)}")
        return "\n".join([*lines, *self._heading("shop.orders", _NO_ORDERS), *self._rules(), ""])

    def _tables(self, folder: Path | None) -> dict[str, dict[str, Any]]:
        def placed(path: str) -> str:
            is_fixed = folder is None or "://" in path or Path(path).is_absolute() or path.startswith("~")
            return path if is_fixed else Path(os.path.relpath(path, folder)).as_posix()

        site = urlsplit(self.site)
        catalogue = {"site_url": self.site, "image_url": self.image_url}
        tables: dict[str, dict[str, Any]] = {
            "models": {"default": placed(self.model) if Path(self.model).is_file() else self.model}
            if self.model
            else {},
            "shop": {"name": self.name, "currency": self.currency},
            "shop.catalogue": {"products": [placed(self.export)], **catalogue} if self.export else {},
            "shop.catalogue.columns": self.columns.model_dump(exclude_defaults=True) if self.columns else {},
            "team.documents": {"help": [*map(placed, self.pages)]} if self.pages else {},
            "server.origins": {self.brand: [f"{site.scheme}://{site.netloc}"] if is_url(self.site) else []},
            "http": {"private": self.private} if self.private else {},
        }
        return {name: values for name, values in tables.items() if values}

    def _keys(self, table: str) -> list[str]:
        is_brands = self.brand != Scope().brand and table.startswith(("shop", "team"))
        return [*["brands", self.brand] * is_brands, *table.split(".")]

    def _heading(self, table: str, about: str) -> list[str]:
        return [
            "",
            *(f"# {line}" for line in about.splitlines()),
            f"[{'.'.join(map(_key, self._keys(table)))}]",
        ]

    def _rules(self) -> Iterator[str]:
        special = [each for each in self.rules if each[0].setting == "return_rules"]
        for rule, confirmed in self.rules:
            if rule.setting != "return_rules":
                yield from _noted(rule, f"{rule.setting} = {_value(rule.value)}", confirmed)
        if special:
            yield "return_rules = ["
            # The first rule that fits an item counts, so those for all items come last.
            for rule, confirmed in sorted(special, key=lambda each: not each[0].term.only):
                yield from (f"    {line}" for line in _noted(rule, f"{_value(rule.value)},", confirmed))
            yield "]"


def _noted(rule: Rule, line: str, confirmed: bool) -> Iterator[str]:
    said = "".join(filter(str.isprintable, " ".join(rule.term.source.text.split())))
    note = f'"{said}"' if confirmed else f'Unconfirmed{f", as {rule.doubt}" * bool(rule.doubt)}: "{said}"'
    yield from (f"# {each}" for each in textwrap.wrap(note, 100))
    yield line if confirmed else f"# {line}"


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{_key(key)} = {_value(each)}' for key, each in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, Decimal):
        return f"{value:f}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
