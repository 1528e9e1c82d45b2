"""Cutting a reply into parts while it arrives."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planhop.core.evidence import Evidence
from planhop.roles.answer_stream import AnswerStream
from planhop.roles.citing import Marker
from planhop.roles.draft import Draft
from planhop.roles.sources import Sources

OPENINGS = ["", "Not found", "**No sources:** ", "From nothing. ", "From [S1]: ", " From [S1][S2][S3][S4]: "]
BITS = [
    *(
        "Ann ran far",
        "It cost 3.5 m",
        ".",
        ". ",
        " [S1]",
        " [S1]. ",
        "[S2, S9]",
        " [= 7 / 2]",
        "。",
        " ",
        "**",
    ),
    *("\n", "\r\n", "\n\n", "- ", "## ", "| a | b |", "|", "```", "~~~", "\n```\n", "`", "\ue000"),
    *("Short answer: x", "Missing: y", "Not found: "),
]
REPLIES = st.builds(
    lambda opening, bits: opening + "".join(bits),
    st.sampled_from(OPENINGS),
    st.lists(st.sampled_from(BITS), max_size=16),
)


def read(chunks, truncated=False):
    stream = AnswerStream()
    parts = [part for chunk in chunks for part in stream.feed(chunk)]
    return [*parts, *stream.finish(truncated=truncated)], stream


@settings(max_examples=400)
@given(REPLIES, st.integers(1, 9), st.booleans())
def test_a_reply_gives_the_same_parts_however_it_is_split(text, size, truncated):
    def told(chunks):
        parts, stream = read(chunks, truncated)
        return parts, stream.opener, stream.pointed, stream.short_answer, stream.missing

    assert told(text[at : at + size] for at in range(0, len(text), size)) == told([text])


@settings(max_examples=200)
@given(REPLIES)
def test_any_part_can_be_checked_and_said(text):
    marker = Marker(Sources({1: [Evidence(document="a.md", text="Ann ran far. It cost 3.5 m.")]}), "")
    parts, stream = read([text])
    for marked in (marker.marked(part, stream) for part in parts):
        assert not marked.piece or "\ue000" not in Draft().add(marked.piece).text


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Dr. Ann ran [S1]. So did Bo. [S2] Yes", ["Dr. Ann ran [S1].", "So did Bo. [S2]", "Yes"]),
        ("Run:\n```sh\na [S1]. b\n\n| c\n```\nDone", ["Run:", "```sh\na [S1]. b\n\n| c\n```", "Done"]),
        ("| a |\n|-|\n| b [S1]. c |\nDone", ["| a |\n|-|\n| b [S1]. c |", "Done"]),
        ("```\nnever closed", ["```\nnever closed\n```"]),
        ("From [S1]: Ann ran far. Bo walked. Short answer: Ann", ["Ann ran far.", "Bo walked."]),
        ("Ann ran [S1].\nMissing: none", ["Ann ran [S1]."]),
    ],
)
def test_prose_is_cut_after_its_citations_and_code_and_tables_stay_whole(text, parts):
    assert [part.text for part in read([text])[0]] == parts


def test_a_reply_that_was_cut_off_loses_its_unfinished_sentence():
    parts, _ = read(["Ann ran far [S1]. It cost 3"], truncated=True)
    assert [part.text for part in parts] == ["Ann ran far [S1]."]
