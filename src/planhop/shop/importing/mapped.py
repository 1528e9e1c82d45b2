"""Any other export, read by the columns that the settings name. Each row is one variant."""

import csv
import re
from collections import defaultdict
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from planhop.core.errors import UnreadableFileError, did_you_mean
from planhop.knowledge.readers.decoding import decode
from planhop.knowledge.readers.delimited import separator_of, split_rows
from planhop.shop.catalogue.sheet import Row, Sheet, column_name, read_sheet
from planhop.shop.commerce import Product, Variant
from planhop.shop.importing.cells import amount_in, attribute_name, is_no, label, labels, plain_text
from planhop.shop.importing.reading import Platform, Reading
from planhop.shop.settings.columns import ColumnSettings

_NO_HEADER = "it has no row of headings; export the products as CSV, with a heading above each column"
_QUANTITY = re.compile(r"-?\d+(?:[.,]\d+)*")
_NEXT_IMAGE = re.compile(r"[,;]\s+|\s*\||[,;](?=https?:|/)")


def read_any(path: Path) -> tuple[Sheet, dict[str, str]]:
    """With each column's heading as it is written. The header is the first row that is mostly filled."""
    with path.open("rb") as file:
        start = file.read(200_000)
    text, _ = decode(start.rpartition(b"\n")[0] if len(start) == 200_000 else start)
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows += islice(split_rows(text, separator_of(text[:50_000])), 20)
    filled = [sum(map(bool, row)) for row in rows]
    header = next((row for row, n in zip(rows, filled, strict=True) if n > max(1, max(filled) / 2)), None)
    if header is None:
        raise UnreadableFileError(_NO_HEADER)
    columns = tuple(map(column_name, header))
    sheet = read_sheet(path, lambda cells: cells == columns, _NO_HEADER)
    return sheet, {column: label(each) for column, each in zip(columns, header, strict=True) if column}


def platform_for(columns: ColumnSettings) -> Platform:
    prices = tuple(column_name(each) for each in (columns.price, columns.sale_price) if each)
    return Platform("CSV", lambda _: True, prices, partial(_read, columns))


def _cell(row: Row, heading: str) -> str:
    return row.get(column_name(heading)) if heading else ""


def _read(columns: ColumnSettings, reading: Reading) -> None:
    for setting, heading in columns.headings().items():
        if (count := reading.sheet.columns.count(column_name(heading))) != 1:
            mend = "rename one" if count else did_you_mean(column_name(heading), reading.sheet.columns)
            raise UnreadableFileError(
                f"it has {count or 'no'} columns named {heading!r}, "
                f"which is shop.catalogue.columns.{setting}; {mend}"
            )
    for key, rows in _grouped(reading, columns).items():
        reading.add(rows[0], _product(reading, columns, key, rows))


def _grouped(reading: Reading, columns: ColumnSettings) -> dict[str, list[Row]]:
    """A parent's row has the id that its variants point to, and goes first."""
    groups: defaultdict[str, list[Row]] = defaultdict(list)
    for row in reading.sheet.rows:
        title, sku = label(_cell(row, columns.title)), _cell(row, columns.sku)
        by_title = not columns.product and _options(columns, row)
        if key := _cell(row, columns.product) or (by_title and title) or sku or title:
            groups[key].insert(0 if key == sku else len(groups[key]), row)
        else:
            reading.skip(row, "", "it has no name")
    return groups


def _options(columns: ColumnSettings, row: Row) -> dict[str, str]:
    cells = {attribute_name(name): label(_cell(row, heading)) for name, heading in columns.options.items()}
    return {name: value for name, value in cells.items() if value}


def _product(reading: Reading, columns: ColumnSettings, key: str, rows: list[Row]) -> Product:
    def first(heading: str) -> str:
        return next(filter(None, (_cell(row, heading) for row in rows)), "")

    title, head = label(first(columns.title)), rows[0]
    has_parent = len(rows) > 1 and (
        (_cell(head, columns.sku) == key and not _cell(head, columns.product))
        or (not _options(columns, head) and bool(_options(columns, rows[1])))
    )
    variants: dict[tuple[str, ...], Variant] = {}
    for row in rows[has_parent:]:
        options = _options(columns, row)
        if any(_is_unpublished(columns, each) for each in (row, *rows[:has_parent])):
            reading.unpublish(row, title, "it is not published", key)
        elif (*options.values(),) in variants:
            reading.skip(row, title, f"no option tells it from an earlier row of {key!r}")
        elif variant := _variant(reading, columns, key, row, head if has_parent else row):
            variants[*options.values(),] = variant
    return Product(
        id=key,
        title=title,
        description=plain_text(first(columns.description)),
        categories=tuple(
            filter(None, (labels(re.split(">| / ", path)) for path in first(columns.category).split("|")))
        ),
        attributes={
            attribute_name(name): labels(value for row in rows for value in _cell(row, heading).split("|"))
            for name, heading in columns.attributes.items()
        },
        variants=tuple(variants.values()),
        image=reading.image(_NEXT_IMAGE.split(first(columns.image))[0]),
        url=reading.page(first(columns.url)),
    )


def _is_among(cell: str, values: tuple[str, ...]) -> bool:
    return cell.casefold() in map(str.casefold, values)


def _is_unpublished(columns: ColumnSettings, row: Row) -> bool:
    status = _cell(row, columns.status)
    return _is_among(status, columns.unpublished) if columns.unpublished else is_no(status)


def _variant(reading: Reading, columns: ColumnSettings, key: str, row: Row, parent: Row) -> Variant | None:
    sku, stock, options = _cell(row, columns.sku), _cell(row, columns.stock), _options(columns, row)
    cell = _cell(row, columns.price) or _cell(parent, columns.price)
    if (price := reading.price(row, label(_cell(row, columns.title)) or sku, cell)) is None:
        return None
    is_none = is_no(stock) or (is_quantity(stock) and (stock[0] == "-" or not stock.strip("0.,")))
    return Variant(
        id=reading.variant_id(sku, key, options),
        sku=sku,
        options=options,
        price=min(price, amount_in(_cell(row, columns.sale_price)) or price),
        regular_price=price,
        in_stock=not (is_none or _is_among(stock, columns.sold_out)),
        image=reading.image(_NEXT_IMAGE.split(_cell(row, columns.image))[0]),
    )


def is_quantity(cell: str) -> bool:
    return bool(_QUANTITY.fullmatch(cell))
