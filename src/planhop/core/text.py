"""Sentences and words, found the same way wherever text is cut, searched or checked."""

import re
import unicodedata
from functools import lru_cache

from planhop.core.evidence import Span

STOPWORDS = frozenset(
    """a about after also am an and any are as at be been before being both but by can could did do does
    for from had has have he her here him his how i if in into is it its me my of on or our s she should so
    than that the their them then there these they this those to was we were what when where which while
    who whom whose why will with would you your""".split()  # noqa: SIM905
)

_ABBREVIATIONS = frozenset(
    """mr mrs ms dr prof sr jr st mt ft gen col lt sgt capt rev hon gov sen rep vs no nos vol fig approx
    inc ltd co corp bros dept est jan feb mar apr jun jul aug sep sept oct nov dec""".split()  # noqa: SIM905
)
_BREAK = re.compile(r"""[.!?…]["'”’)\]]{0,3}(?=\s)|[。！？][」』”）]?|\n""")
_LAST_WORD = re.compile(r"[^\W\d_]+$")
_NEXT_CHARACTER = re.compile(r"\s*(\S)")
_WORD = re.compile(r"\w+")
_LONGEST_WORD = 40  # stemming can take quadratic time


def sentence_spans(text: str) -> list[Span]:
    """The sentences of `text`, without the space around them. A line break always ends one."""
    spans: list[Span] = []
    start = 0
    ends = [match.end() for match in _BREAK.finditer(text) if _ends_sentence(text, match)]
    for end in [*ends, len(text)]:
        piece = text[start:end]
        if stripped := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            spans.append((first, first + len(stripped)))
        start = end
    return spans


def _ends_sentence(text: str, mark: re.Match[str]) -> bool:
    if mark[0][0] not in ".!?…":
        return True
    following = _NEXT_CHARACTER.match(text, mark.end())
    if following and following[1].islower():
        return False
    if mark[0] != ".":
        return True
    before = text[max(0, mark.start() - 12) : mark.start()]
    if re.search(r"(?:^|\n)\s*\d{1,2}$", before):  # the number of a list item
        return False
    word = _LAST_WORD.search(before)
    return not (word and (len(word[0]) == 1 or word[0] == "ca" or word[0].lower() in _ABBREVIATIONS))


def sentence_around(text: str, span: Span) -> Span:
    """The smallest run of whole sentences that holds `span`."""
    touched = [(start, end) for start, end in sentence_spans(text) if start < span[1] and end > span[0]]
    return (touched[0][0], touched[-1][1]) if touched else span


def fold(text: str) -> str:
    """Lower case without accents, for matching what people type against what was written."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return "".join(character for character in decomposed if not unicodedata.combining(character))


def printable(text: str) -> str:
    """Without the lone surrogates that a badly encoded name or a JSON escape leaves, which SQLite refuses."""
    return text.encode(errors="replace").decode()


def words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOPWORDS]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Snowball's English stem of a folded word: a key to match by, which need not be a word itself."""
    if len(word) > _LONGEST_WORD:
        return word
    import snowballstemmer  # it loads every language's rules, which most commands never need

    return str(snowballstemmer.stemmer("english").stemWord(word))  # it holds state, so threads can't share it


def prefix(word: str, letters: int = 5) -> str:
    """What the forms of a word mostly share in any language, for where `stem`'s English won't do."""
    return word[:letters]
