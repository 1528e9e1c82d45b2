"""A number as a sheet or a chart shows it. It keeps all its digits, and takes what its format means."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache

from planhop.knowledge.readers.notation import Exact, Formatted

_TOKEN = re.compile(r'"[^"]*"?|\[[^]]*]?|[\\_*].|General|[eE][-+]|.', re.IGNORECASE | re.DOTALL)
_DIGITS = frozenset(("0", "#", "?", "general"))
_SCALE = re.compile(r"(?<![^\W\d])(k|m|mm|mn|b|bn)$", re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+\.?\d*)]")
_GENERAL = ("", "General")
_LONGEST = 255  # as in Excel


@dataclass(frozen=True)
class _Section:
    """One part of a format such as `#,##0 "kg";(#,##0 "kg")`."""

    before: str = ""
    after: str = ""
    mask: tuple[str, ...] = ()
    """For codes such as `000-0000`."""
    power: int = 0
    has_digits: bool = True
    clock: str = ""
    """Either "date" or "duration"."""


def shown(value: object, number_format: str = "", *, from_1904: bool = False) -> str:
    if type(value) is float and number_format in _GENERAL:
        return Exact(_digits(value or 0, 0))
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if not isinstance(value, int | float):
        return "" if value is None else str(value).strip()
    if number_format in _GENERAL:
        return Exact(_digits(value or 0, 0))
    section = _section_for(value, number_format[:_LONGEST])
    if section.clock:
        return _moment(value, section.clock, from_1904)
    if section.mask and 0 <= value < 1e20 and value == int(value):
        return Formatted(section.before + _masked(str(int(value)), section.mask) + section.after)
    digits = _digits(abs(value), section.power)
    return Formatted(f"{'-' * (value < 0)}{section.before}{digits}{section.after}")


def _digits(value: float, power: int) -> str:
    if isinstance(value, int) and not power:
        return str(value)
    text = f"{value:.15g}"
    return f"{Decimal(text).scaleb(power).normalize():f}" if power or "e" in text else text


def _masked(digits: str, mask: tuple[str, ...]) -> str:
    parts = []
    for token in reversed(mask):
        if token in _DIGITS:
            parts.append(digits[-1:] or "0" * (token == "0"))
            digits = digits[:-1]
        else:
            parts.append(_literal(token))
    return digits + "".join(reversed(parts))


def _moment(days: float, clock: str, from_1904: bool) -> str:
    from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

    try:
        return shown(from_excel(days, MAC_EPOCH if from_1904 else WINDOWS_EPOCH, clock == "duration"))
    except (OverflowError, ValueError):
        return Exact(_digits(days, 0))


def _section_for(value: float, number_format: str) -> _Section:
    sections, conditions = _parsed(number_format)
    if len(sections) == 1:
        return sections[0]
    if conditions:
        order = ("<" if value < bound else ">" if value > bound else "=" for _, bound in conditions)
        met = (at for at, found in enumerate(order) if found in conditions[at][0])
        return sections[min(next(met, len(conditions)), len(sections) - 1)]
    section = sections[1 if value < 0 else 2 if value == 0 and len(sections) > 2 else 0]
    return section if section.has_digits or section.after else sections[0]


@lru_cache(maxsize=1024)
def _parsed(number_format: str) -> tuple[list[_Section], list[tuple[str, float]]]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append("general" if token.lower() == "general" else token)
    conditions = [(sign, float(bound)) for sign, bound in _CONDITION.findall(number_format)]
    return [_section(tokens) for tokens in parts[:3]], conditions


def _section(tokens: list[str]) -> _Section:
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if any(re.fullmatch(r"\[(h+|m+|s+)]", token, re.IGNORECASE) for token in tokens):
        return _Section(clock="duration")
    if any(token in set("dmyhsDMYHS") for token in tokens[: places[0] if places else None]):
        return _Section(clock="date")
    if not places:
        word = _label(tokens)
        return _Section(after=f" {word}" if any(map(str.isalpha, word)) else "", has_digits=False)
    head, body, tail = tokens[: places[0]], tokens[places[0] : places[-1] + 1], tokens[places[-1] + 1 :]
    before, after = _label(head), _label(tail)
    is_amount = "." in body or "," in body
    is_code = not is_amount and not {"/", "e+", "e-", "%"} & {token.lower() for token in tokens}
    if is_code and not _is_currency(before) and (body.count("0") > 1 or any(map(_literal, body))):
        return _Section("".join(map(_literal, head)).lstrip(), f" {after}".rstrip(), tuple(body))
    power = 2 * ("%" in tokens) - 3 * (len("".join(tail)) - len("".join(tail).lstrip(",")))
    if power < 0 and _SCALE.search(after):  # 1.5M is given in full, so that it adds up with 900K.
        power, after = 0, _SCALE.sub("", after).strip()
    if before and not (is_amount or _is_currency(before) or any(token[:2] == "[$" for token in head)):
        return _Section("".join(map(_literal, head)).lstrip(), f" {after}".rstrip(), power=power)
    if not before and len(after) == 1 and _is_currency(after):
        before, after = after, ""
    if before and not _is_currency(before):
        before, after = "", f"{before} {after}".strip()
    return _Section(before, after if after in ("", "%") else f" {after}", power=power)


def _is_currency(label: str) -> bool:
    return bool(label) and unicodedata.category(label[-1]) == "Sc"


def _label(tokens: list[str]) -> str:
    """Without the signs and brackets, which only repeat whether the number is negative."""
    return "".join(map(_literal, tokens)).strip(" \xa0+-−()▲▼")


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in '"\\':
        return token[1:].removesuffix('"')
    return "" if token in _DIGITS or token[0] in "[_*,.@" else token
