"""Cuts a model's Markdown, as it arrives, into the parts that are checked one by one."""

import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Literal

from planhop.roles.draft import capitalised

MARK = re.compile(r"\[(?:=[^\[\]\n]{1,500}|S\d{1,4}(?:\s*[,;–-]\s*S?\d{1,4}){0,30})\]")
"""`[S3]` names a source, and `[= 5 / 4]` gives a figure's working."""
MARKS = re.compile(rf"[ \t]?{MARK.pattern}(?:[ ,]{{0,2}}{MARK.pattern})*")
OPENER = re.compile(r"[\s*]*(not found|no sources)\**(?::\**|\.?[ \t]*(?=\n|\Z))\s*", re.IGNORECASE)
STEP = re.compile(r"[\s>*`-]*(?:\d+\.\s+)?#?E\d+\s*=")

_END = re.compile(
    rf"{MARK.pattern}[*)]*[.!?。！？][*)\"”]*(?= +[^\s\[])|[.!?。！？] ?{MARK.pattern}(?= +[^\s\[])"
)
_TRAILER = re.compile(r"(?:^[*\s]*(missing)|[*\s]{0,4}\b(short answer))\**:\**(.*)", re.IGNORECASE)
FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_POINTER = re.compile(r"From (?:((?:\[S\d{1,4}\])+): ?|nothing\. ?)")
_POINTING = re.compile(r"\s*(?:From (?:nothing\.|[\[\]S\d]*:?))?")
_SENTENCE_END = re.compile(r"(?<=[^\WA-Z]{3})[.!?](?= +[^\s\[a-z\d])")
_LONGEST_OPENER = 12
"""In characters, less spaces and stars."""


@dataclass(frozen=True)
class Part:
    kind: Literal["prose", "code", "table"]
    text: str
    gap: str = ""
    """The space before it."""


class AnswerStream:
    """Prose is cut after each cited sentence and at each line's end. Code and tables stay whole."""

    def __init__(self) -> None:
        self.opener = ""
        """"not found", "no sources", or nothing."""
        self.pointed = ""
        """The marks that a small model gave before it began, which hold for all that it says."""
        self.short_answer = ""
        self.missing: list[str] = []
        self._opened = False
        self._line = ""
        self._gap = ""
        self._begun = False  # part of the current line has been given out
        self._block: list[str] = []
        self._fence = ""

    def feed(self, text: str) -> Iterator[Part]:
        self._line += text
        if not self._opened:
            opening = re.sub(r"[\s*]", "", _POINTING.sub("", self._line, count=1))
            if len(opening) < _LONGEST_OPENER:
                return
        yield from self._whole_lines()
        if self._begun or not (self._block or self._line.lstrip().startswith(("|", "`", "~"))):
            self._line = yield from self._sentences(self._line)

    def finish(self, *, truncated: bool) -> Iterator[Part]:
        """A reply that was cut off loses its last, unfinished line."""
        yield from self._whole_lines()
        if not truncated:
            yield from self._whole_line(self._line)
        if self._fence:
            self._block.append(self._fence)
        yield from self._end_block()

    def _whole_lines(self) -> Iterator[Part]:
        if not self._opened:
            self._opened, self._line = True, self._line.lstrip()
            if pointer := _POINTER.match(self._line):
                self.pointed, self._line = pointer[1] or "", self._line[pointer.end() :]
            if opener := OPENER.match(self._line):
                self.opener, rest = opener[1].lower(), self._line[opener.end() :]
                self._line = capitalised(rest)
        *whole, self._line = self._line.split("\n")
        for line in whole:
            yield from self._whole_line(line.rstrip("\r"))

    def _whole_line(self, line: str) -> Iterator[Part]:
        fence = None if self._begun else FENCE.match(line)
        if self._fence:
            self._block.append(line)
            if fence and fence[1].startswith(self._fence):
                yield from self._end_block()
        elif line.lstrip().startswith("|") and not self._begun:
            self._block.append(line)
        else:
            yield from self._end_block()
            if fence and fence[1][0] not in line[fence.end() :]:
                self._fence, self._block = fence[1], [line]
            else:
                rest = yield from self._sentences(line)
                yield from self._prose(self._less_trailer(rest))
                self._gap, self._begun = (self._gap + "\n")[-2:], False

    def _less_trailer(self, line: str) -> str:
        if not (trailer := _TRAILER.search(line)):
            return line
        said = MARKS.sub("", trailer[3]).strip(" *")
        if trailer[2]:
            self.short_answer = said
        elif re.search(r"\w", said) and said.lower().strip(".") not in ("none", "nothing"):
            self.missing.append(said)
        return line[: trailer.start()]

    def _sentences(self, line: str) -> Generator[Part, None, str]:
        """Gives out those that are finished, up to a closing line, and returns the rest."""
        ends = _SENTENCE_END if self.pointed else _END
        while (end := ends.search(line)) and not _TRAILER.search(line, endpos=end.end()):
            yield from self._prose(line[: end.end()])
            line = line[end.end() :]
        return line

    def _prose(self, text: str) -> Iterator[Part]:
        if body := text.strip():
            yield Part("prose", body, self._gap + text[: len(text) - len(text.lstrip())])
            self._gap, self._begun = "", True

    def _end_block(self) -> Iterator[Part]:
        if self._block:
            yield Part("code" if self._fence else "table", "\n".join(self._block), self._gap)
            self._block, self._fence, self._gap = [], "", "\n"
