"""Equations on one line, such as (a+b)/2 and 10^5, from Office Math and from MathML."""

import re
from collections.abc import Callable
from typing import Any

from planhop.knowledge.readers.packages import attribute, tag_of

_SIMPLE = re.compile(r"[-−]?(\d+[.,]?\d*|[^\W\d]+)|\([^()]*\)")


def _unit(text: str) -> str:
    text = text.strip()
    return text if not text or _SIMPLE.fullmatch(text) else f"({text})"


def _scripts(base: str, below: str = "", above: str = "") -> str:
    return base + (f"_{_unit(below)}" if below else "") + (f"^{_unit(above)}" if above else "")


def _root(degree: str, base: str) -> str:
    return f"{_unit(base)}^(1/{_unit(degree)})" if degree else f"√({base})"


def _joined(parts: list[str]) -> str:
    """1 and 3/4 must not become 13/4, nor 10^2 and 5 become 10^25."""
    text = [""]
    for part in filter(None, parts):
        is_built = any(sign in text[-1] + part for sign in "/^_")
        text.append(" " + part if is_built and text[-1][-1:].isalnum() and part[0].isalnum() else part)
    return "".join(text)


def office_math(element: Any) -> str:
    tag = tag_of(element)
    if tag == "t":
        return element.text or ""
    if tag.endswith("Pr") or tag == "del":
        return ""

    def parts(name: str) -> list[str]:
        return [office_math(child) for child in element.iterchildren(f"{{*}}{name}")]

    def part(name: str) -> str:
        return "".join(parts(name))

    def sign(name: str, default: str) -> str:
        found = element.find(f"{{*}}{tag}Pr/{{*}}{name}")
        return default if found is None else attribute(found, "val")

    forms: dict[str, Callable[[], str]] = {
        "f": lambda: f"{_unit(part('num'))}/{_unit(part('den'))}",
        "rad": lambda: _root(part("deg"), part("e")),
        "d": lambda: sign("begChr", "(") + sign("sepChr", "|").join(parts("e")) + sign("endChr", ")"),
        "nary": lambda: f"{_scripts(sign('chr', '∫'), part('sub'), part('sup'))} {part('e')}",
        "func": lambda: f"{part('fName')} {_unit(part('e'))}",
        "limLow": lambda: _scripts(part("e"), part("lim")),
        "limUpp": lambda: _scripts(part("e"), "", part("lim")),
        "acc": lambda: part("e") + sign("chr", "\u0302"),
        "bar": lambda: part("e") + "\u0305",
        "sPre": lambda: f"{_scripts('', part('sub'), part('sup'))} {part('e')}",
        "m": lambda: "; ".join(parts("mr")),
        "mr": lambda: ", ".join(parts("e")),
        "eqArr": lambda: "; ".join(parts("e")),
        "oMathPara": lambda: "; ".join(parts("oMath")),
    }
    if tag in ("sSup", "sSub", "sSubSup"):
        return _scripts(part("e"), part("sub"), part("sup"))
    return forms[tag]() if tag in forms else _joined([office_math(child) for child in element])


def mathml(element: Any) -> str:
    tag = tag_of(element).rpartition(":")[2]
    if tag.startswith("annotation") or tag == "mphantom":
        return ""
    parts = [mathml(child) for child in element]
    first, second, third = [*parts, "", "", ""][:3]
    if tag == "mfrac":
        return f"{_unit(first)}/{_unit(second)}"
    if tag in ("msup", "mover"):
        return _scripts(first, "", second)
    if tag in ("msub", "munder", "msubsup", "munderover"):
        return _scripts(first, second, third)
    if tag in ("msqrt", "mroot"):
        return _root(second, first) if tag == "mroot" else _root("", _joined(parts))
    if tag == "mfenced":
        return f"({', '.join(parts)})"
    if tag in ("mtable", "mtr"):
        return ("; " if tag == "mtable" else ", ").join(parts)
    return (element.text or "").strip(" \n\t\u2061\u2062") + _joined(parts)
