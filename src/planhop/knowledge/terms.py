"""Text as the keyword index and the title lookup see it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from math import log

from planhop.core.text import STOPWORDS, fold, prefix

# Scripts that put no space between words, or that join particles to them. They are cut into pairs of letters.
_SYLLABLES = "\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff" + _SYLLABLES
_UNSPACED_RUN = re.compile(f"([{_UNSPACED}]+)")
_SYLLABLE = re.compile(f"[{_SYLLABLES}]")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])+")  # `\w` leaves out Indic vowel signs
_RAISED = re.compile(r"\^\([^()]*\)")  # as a footnote's mark is
_QUALIFIER = re.compile(r"\([^()]*\)\s*$")

HEADING_WEIGHT = 3
"""How many words of the text a word of a title or heading counts for."""

_MATCH_WEIGHT, _FOREIGN_MATCH_WEIGHT = 4, 40
_PREFIX_LETTERS = 6
_MOST_TERMS = 64
_MOST_TITLE_TERMS = 16


def terms(text: str) -> list[str]:
    """Words in lower case and without accents, in order. Stemming is left to the index."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    found: list[str] = []
    for position, piece in enumerate(_UNSPACED_RUN.split(unicodedata.normalize("NFKC", text))):
        if position % 2:
            found += [piece[start : start + 2] for start in range(max(len(piece) - 1, 1))]
        else:
            found += _WORD.findall(fold(piece))
    return found


def indexed_terms(text: str) -> str:
    """The terms with spaces between, and each Chinese or Korean syllable, as one can be a word by itself."""
    return " ".join(terms(text) + ([] if text.isascii() else _SYLLABLE.findall(text)))


def query_terms(query: str) -> list[str]:
    """Each term once. Stopwords go, unless they are written as acronyms ("IT") or there is nothing else."""
    found = list(dict.fromkeys(terms(query)))
    acronyms = set() if query.isupper() else {word.lower() for word in re.findall(r"\b[A-Z]{2,}\b", query)}
    return ([term for term in found if term not in STOPWORDS or term in acronyms] or found)[:_MOST_TERMS]


def matches(query: str, texts: Sequence[str]) -> list[float]:
    """What each text earns, in a reranker's logits, for holding the query's words. Rare ones count most.

    Outside the Latin alphabet they outweigh the reranker, which may not know the script at all.
    """
    wanted = _prefixes(query_terms(query))
    held = [wanted & _prefixes(indexed_terms(text).split()) for text in texts]
    counts = Counter(term for found in held for term in found)
    weights = {term: log(1 + len(texts) / count) for term, count in counts.items()}
    foreign = sum(not term.isascii() for term in wanted) * 2 > len(wanted)
    worth = (_FOREIGN_MATCH_WEIGHT if foreign else _MATCH_WEIGHT) / (sum(weights.values()) or 1)
    return [worth * sum(weights[term] for term in sorted(found)) for found in held]


def label_matches(query: str, labels: Sequence[str]) -> list[int]:
    """For each of some rows' labels, how many terms it has if the query holds them all, and otherwise 0."""
    wanted = _prefixes(query_terms(query))
    own = (_prefixes(query_terms(_RAISED.sub("", label))) for label in labels)
    return [len(each) if each <= wanted and not all(map(str.isdigit, each)) else 0 for each in own]


def _prefixes(found: Sequence[str]) -> set[str]:
    return {prefix(term, _PREFIX_LETTERS) for term in found}


def title_keys(title: str) -> set[str]:
    """The phrases that name a document: its title, with and without a qualifier such as "(film)"."""
    return {key for form in (title, _QUALIFIER.sub("", title)) if (key := " ".join(terms(form)))}


def phrases(query: str) -> list[str]:
    """Each run of terms in `query` that could be a title's key."""
    found = terms(query)[:_MOST_TERMS]
    runs = (
        found[start:end]
        for start in range(len(found))
        for end in range(start + 1, min(start + _MOST_TITLE_TERMS, len(found)) + 1)
    )
    return [" ".join(run) for run in runs if len(run) > 2 or not STOPWORDS.issuperset(run)]


def phrase_pattern(phrase: str) -> str:
    """A regular expression for `phrase` as whole words, however they are spaced."""
    letter = f"[^\\W_{_UNSPACED}]"
    before = f"(?<!{letter})" if re.match(letter, phrase[0]) else ""
    after = f"(?!{letter})" if re.match(letter, phrase[-1]) else ""
    return before + r"\s+".join(map(re.escape, phrase.split())) + after
