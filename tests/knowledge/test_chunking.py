from hypothesis import given
from hypothesis import strategies as st

from planhop.knowledge.chunking import chunks, cut
from planhop.knowledge.document import Document, Paragraph, Place, Row, Table
from planhop.knowledge.terms import indexed_terms, query_terms
from tests.knowledge.readers.reading import read_one

PIECES = ["word", "Word", " ", "  ", ". ", "。", "\n", "\n\n", "\xa0", "x" * 40, "Dr. ", "漢字"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), min_size=20, max_size=200).map("".join)


def cut_up(*blocks, id=None, embedded_rows=10):
    return list(chunks(Document(blocks, id=id), 900, embedded_rows))


@given(texts, st.integers(8, 120))
def test_cuts_are_bounded_exact_spans_that_lose_only_space(text, size):
    position = 0
    for start, end in cut(text, size):
        assert position <= start < end <= start + size * 1.25
        assert not text[position:start].strip()
        assert text[start:end] == text[start:end].strip()
        position = end
    assert not text[position:].strip()


@given(st.lists(st.integers(1, 30), min_size=1, max_size=40))
def test_a_sentence_that_fits_is_never_cut(lengths):
    text = " ".join("Some" + " word" * length + "." for length in lengths)
    assert all(text[start:end].startswith("Some") and text[end - 1] == "." for start, end in cut(text, 200))


@given(st.lists(st.tuples(st.integers(1, 3), st.sampled_from("AB"), st.integers(1, 300)), max_size=8))
def test_no_chunk_crosses_a_page_or_a_heading(sections):
    blocks = [Paragraph(f"{head}{page} " * words, Place(page, (head,))) for page, head, words in sections]
    for chunk in cut_up(*blocks):
        assert set(chunk.text.split()) == {f"{chunk.place.headings[0]}{chunk.place.page}"}


def test_a_record_stays_whole_for_longer_than_a_file():
    paragraph = Paragraph("This is a sentence. " * 69)
    assert len(cut_up(paragraph, id="row")) == 1
    assert len(cut_up(paragraph)) == 2


def test_a_row_carries_caption_unit_and_headings():
    rows = (Row(("", "", ""), 11), Row(("Capex", "(1,749)", ""), 12), Row(("Tax", "3", "4"), 13))
    table = Table(("", "2022", "2021"), rows, Place(label="sheet Cash"), "Cash flows", "in millions")
    first, second = cut_up(table, embedded_rows=1)
    assert first.text == "Cash flows (in millions) - Capex; 2022: (1,749)"
    assert (first.location, first.unit) == ("sheet Cash, row 12", "in millions")
    assert first.embedded and not second.embedded


@given(st.lists(st.tuples(st.text(), st.text()), max_size=6))
def test_cells_point_at_their_values(pairs):
    table = Table(
        tuple(column for column, _ in pairs), (Row(tuple(cell for _, cell in pairs), 1),), caption="C"
    )
    found = [chunk.text[start:end] for chunk in cut_up(table) for _, start, end in chunk.cells]
    assert found == [" ".join(cell.split()) for _, cell in pairs if cell.strip()]


@given(st.text())
def test_a_text_holds_the_terms_of_itself_as_a_query(text):
    assert set(query_terms(text)) <= set(indexed_terms(text).split(" "))


def test_a_long_heading_or_caption_stands_once_and_is_not_repeated_in_full():
    long = "word " * 2000
    rows = "".join(f"| r{n} | {n} |\n" for n in range(50))
    sections = "".join(f"## Part {n}\n\nText.\n\n" for n in range(50))
    document = read_one(f"# {long}end\n\n{sections}| {long}last | b |\n|-|-|\n{rows}", "a.md")
    found = list(chunks(document, 600, 0))
    assert sum(len(chunk.text + chunk.location) for chunk in found) < 9 * len(long)
    assert [sum(chunk.text.endswith(word) for chunk in found) for word in ("end", "last")] == [1, 1]
