"""Files with parts changed at random are read or refused, and whatever is read can be stored."""

import random
import re

import pytest

from planhop.core.errors import UnreadableFileError
from planhop.knowledge.chunking import chunks
from planhop.knowledge.readers.number_formats import shown
from planhop.knowledge.tables import typed_table
from tests.knowledge.readers import test_word, test_workbooks
from tests.knowledge.readers.reading import read_all, refusal, saved, tables, unzipped, zipped

NUMBERS = [b"0", b"1", b"-1", b"99999", b"4294967295", b"1e999", b"nan", b""]
FILES = {
    "a.xlsx": (test_workbooks.marked_xlsx, "xl/worksheets/sheet1.xml"),
    "a.ods": (test_workbooks.marked_ods, "content.xml"),
    "a.docx": (lambda: saved(test_word.with_paragraphs(*dict(test_word.LINES))), "word/document.xml"),
}


def store(data, name):
    try:
        documents = read_all(data, name, cells=5000)
    except UnreadableFileError as error:
        assert not isinstance(error.__cause__, MemoryError)
        return 0
    for table in (table for document in documents for table in tables(document)):
        typed = typed_table(table, name, "default")
        assert all(len(values) == len(typed.about.columns) for _, values in typed.rows)
    return sum(1 for document in documents for _ in chunks(document, 600, 10))


@pytest.mark.parametrize("name", FILES)
def test_any_number_in_a_package(name, rounds=25):
    make, part = FILES[name]
    files, chance = unzipped(make()), random.Random(1)
    files = {path: b"<a/>" if "Effects" in path else content for path, content in files.items()}

    def changed(match):
        return chance.choice(NUMBERS) if chance.random() < 0.06 else match[0]

    versions = (
        files | {part: re.sub(rb'(?<=[">A-Z])\d+(?=["<:])', changed, files[part])} for _ in range(rounds)
    )
    assert sum(store(zipped(version), name) for version in versions)


def test_any_cells(rounds=300):
    chance = random.Random(2)
    pieces = [
        *"0123,,,\n\n.-$€% (){}a",
        "kg",
        "Total",
        "[struck out: 1]",
        "#N/A",
        "2024-01-02",
        "1e9",
        "²",
        "٣",
    ]
    assert sum(store("".join(chance.choices(pieces, k=40)), "a.csv") for _ in range(rounds))


def test_any_number_format(rounds=2000):
    chance = random.Random(3)
    pieces = [*'0#?.,;%"[]\\_*@/E+- dhk$', "General", "[>1]", "[$€-1]", "[h]"]
    for _ in range(rounds):
        code = "".join(chance.choices(pieces, k=chance.randrange(9)))
        assert shown(chance.choice([0, 7, -2.5, 1e30]), code), code


def test_a_long_run_of_spaces_in_markdown():
    assert store("a" + " " * 120_000 + "b\nc", "a.md") == 2


def test_a_cell_that_is_repeated_without_end_is_refused():
    row = test_workbooks.ods_row("x" * 1000, row='number-rows-repeated="999999999"')
    assert "`unpacked_bytes`" in refusal(
        test_workbooks.ods("", f"<table>{row}</table>"), "a.ods", unpacked_bytes=10**6
    )
