"""Evidence cut into statements: the sentences of prose, the rows of tables and the fields of JSON."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import log

from planhop.core.evidence import Evidence, Span
from planhop.core.text import content_words, sentence_spans
from planhop.guards.verify.parsing import ParsedText, bare, stems

_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[{}\[\],:]|[^\s{}\[\],:"]+')
_JSON_CHARACTER = re.compile(r"\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.", re.IGNORECASE | re.DOTALL)
_REFERS_BACK = re.compile(r"\b(?:he|she|it|they|his|her|its|their|this|these|we|our)\b|^the\b", re.IGNORECASE)
_NAMES_IN_MIND = 8
_FLAGS = {"true": "yes", "false": "no", "null": "unknown", '"yes"': "yes", '"no"': "no", '"none"': "no"}


@dataclass(frozen=True, eq=False)
class Statement:
    evidence: Evidence
    span: Span
    parsed: ParsedText
    about: tuple[ParsedText, ...]
    """What it leaves unsaid: its title, its table's header, its record's names, its pronouns' owners."""
    field: str = ""
    """For JSON, its own key in words."""
    flag: str = ""
    """For a field that is just true, false or null: "yes", "no" or "unknown"."""

    @cached_property
    def context(self) -> frozenset[str]:
        return frozenset().union(*(each.stems for each in self.about))

    @cached_property
    def stems(self) -> frozenset[str]:
        return self.parsed.stems | self.context

    @cached_property
    def plain(self) -> str:
        """For telling whether a sentence is a copy of it."""
        return bare(self.parsed.text).rstrip(".").casefold()

    @property
    def prose(self) -> str:
        """Entailment models are trained on sentences, and misread "wifi: no"."""
        if self.flag in ("yes", "no"):
            return f"There is {'no ' * (self.flag == 'no')}{self.field}."
        return f"The {self.parsed.text.replace(': ', ' is ', 1)}." if self.field else self.parsed.text


def statements_of(evidence: Evidence) -> list[Statement]:
    tool = evidence.document.replace("_", " ") if evidence.kind == "tool" else ""
    heading = tuple(ParsedText(each) for each in (evidence.title, evidence.location, tool) if each)
    return list((_fields if _is_json(evidence.text) else _sentences)(evidence, heading))


def _sentences(evidence: Evidence, heading: tuple[ParsedText, ...]) -> Iterator[Statement]:
    header: tuple[ParsedText, ...] = ()
    names: list[str] = []
    for span in sentence_spans(evidence.text):
        parsed = ParsedText(evidence.text[slice(*span)])
        header = (header or (parsed,)) if parsed.text.startswith("|") else ()
        names = names[-_NAMES_IN_MIND:] if _REFERS_BACK.search(parsed.text) else []
        yield Statement(evidence, span, parsed, (*heading, *header, *map(ParsedText, names)))
        names = list(dict.fromkeys([*names, *parsed.names]))


def _is_json(text: str) -> bool:
    try:
        return text.lstrip()[:1] in ("{", "[") and bool(json.loads(text))
    except (ValueError, RecursionError):
        return False


def _fields(evidence: Evidence, heading: tuple[ParsedText, ...]) -> Iterator[Statement]:
    """One statement for each value, or for each sentence of a long one, named by its keys."""
    for keys, start, token, record in _leaves(evidence.text):
        field, path = keys[-1] if keys else "", " ".join(keys[-2:])
        about = (*heading, *record)
        value = json.loads(token[0]) if token[0][0] == '"' else token[0]
        sentences = sentence_spans(value)
        if len(sentences) > 1:
            characters = _JSON_CHARACTER.finditer(token.string, token.start() + 1, token.end())
            offsets = [each.start() for each in characters]
            for first, last in sentences:
                yield Statement(
                    evidence, (offsets[first], offsets[last]), ParsedText(value[first:last]), about
                )
        else:
            flag = _FLAGS.get(token[0].lower(), "")
            parsed = ParsedText(f"{path}: {flag or value}" if path else value)
            yield Statement(evidence, (start, token.end()), parsed, about, field, flag)


def _leaves(text: str) -> list[tuple[list[str], int, re.Match[str], list[ParsedText]]]:
    """Each value of valid JSON: its keys, its own key's start, its token, its object's short values."""
    leaves = []
    keys: list[str] = []
    records: list[list[ParsedText]] = []
    tokens = list(_JSON_TOKEN.finditer(text))
    for n, token in enumerate(tokens):
        if token[0] == "{":
            keys.append("")
            records.append([])
        elif token[0] == "}":
            keys.pop()
            records.pop()
        elif token[0] not in "[],:" and tokens[n + 1][0] == ":":
            keys[-1] = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_", " ", json.loads(token[0])).lower()
        elif token[0] not in "[],:":
            record = records[-1] if records else []
            if token[0][0] == '"' and len(token[0]) < 60 and len(record) < 20:
                record.append(ParsedText(json.loads(token[0])))
            start = tokens[n - 2].start() if tokens[n - 1][0] == ":" else token.start()
            leaves.append((list(keys), start, token, record))
    return leaves


class Sources:
    """All the statements that one sentence is held against."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements = statements
        self._counts = Counter(stem for each in statements for stem in each.parsed.stems)
        self.stems = frozenset(self._counts).union(*(each.context for each in statements))
        self.titles = [
            ParsedText(title) for title in dict.fromkeys(each.evidence.title for each in statements)
        ]

    @cached_property
    def by_clause(self) -> "Sources":
        return Sources(
            [replace(each, parsed=part) for each in self.statements for part in each.parsed.clauses]
        )

    @cached_property
    def flags(self) -> dict[frozenset[str], list[Statement]]:
        """The true, false and null fields, by the words of their keys that nothing else here has."""
        fields: dict[str, list[Statement]] = {}
        for each in self.statements:
            if each.flag:
                fields.setdefault(each.field, []).append(each)
        uses = Counter(word for field in fields for word in stems(field))
        prose = [each.parsed.stems for each in self.statements if not each.flag]
        keys = {
            field: frozenset(w for w in stems(" ".join(content_words(field))) if uses[w] == 1)
            for field in fields
        }
        return {
            key: fields[field]
            for field, key in keys.items()
            if key and not any(key <= each for each in prose)
        }

    def _weight(self, stems: frozenset[str]) -> float:
        """Rare words count for more."""
        return sum(log(1 + (len(self.statements) + 1) / (self._counts[stem] + 1)) for stem in sorted(stems))

    def premise(self, claim: ParsedText, most: int) -> list[Statement]:
        """The few statements that together hold most of `claim`, the most useful first."""
        wanted = claim.terms | claim.digits

        def use(statement: Statement) -> tuple[float, int, int]:
            own = statement.parsed.stems
            weight = self._weight(wanted & own) + self._weight(wanted & statement.stems)
            return weight, len(claim.stems & own), -len(statement.parsed.text)

        chosen: list[Statement] = []
        while len(chosen) < most and (holders := [each for each in self.statements if wanted & each.stems]):
            chosen.append(max(holders, key=use))
            wanted -= chosen[-1].stems
        return chosen
