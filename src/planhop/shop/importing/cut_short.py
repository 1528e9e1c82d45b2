"""Tells an export that broke off from one whose shop has dropped some products."""

from collections.abc import Sequence, Set
from itertools import takewhile
from pathlib import Path

from planhop.core.errors import UnreadableFileError
from planhop.knowledge.readers.decoding import decode
from planhop.knowledge.readers.delimited import split_rows
from planhop.shop.commerce import Product

_SAMPLE = 100_000


def in_doubt(
    file: Path, products: Sequence[Product], earlier: Sequence[str], lacking: Set[str], on_sale: Set[str]
) -> str:
    """`earlier` are the ids that it had last time, in order. Those that it is now `lacking` would go.

    A file cut between two rows looks like one without its last products. If it lacks one, this gives that
    one's id. If it lacks more, it is refused.
    """
    lost = lacking & on_sale
    at_the_end = [each for each in takewhile(lacking.__contains__, reversed(earlier)) if each in lost]
    text, _ = decode(file.read_bytes())
    is_closed = text.endswith(("\n", "\r"))
    if not is_closed and (at_the_end or _last_row_is_short(text)):
        raise UnreadableFileError(f"{file} ends in the middle of a row, so it was not used; export it again")
    ends_as_before = not products or products[-1].id in earlier
    if (len(at_the_end) > 1 and ends_as_before) or 2 * len(products) < len(earlier) <= 2 * len(lost):
        raise UnreadableFileError(
            f"{file} lacks {len(lost):,} of its {len(earlier):,} products and may be cut short, so it was "
            "not used; export it again, or if they are gone, run `planhop shop import --whole` on it"
        )
    return at_the_end[0] if at_the_end and ends_as_before else ""


def _last_row_is_short(text: str) -> bool:
    separator = max(",;\t|", key=text[:_SAMPLE].partition("\n")[0].count)
    widths = [len(row) for row in split_rows(text, separator) if row]
    return len(widths) > 1 and widths[-1] < min(widths[:-1])
