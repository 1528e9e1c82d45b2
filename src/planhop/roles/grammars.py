"""GBNF grammars that hold a small model to a plan that can run, and to sources that exist."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from planhop.core.arguments import types_of
from planhop.core.plan import ASK_USER, LOOKUP, READ, REMEMBER, TABLES
from planhop.core.tool import Tool
from planhop.guards.numbers import stated_in

_MOST_STEPS = 4
_MOST_NUMBERS = 40
_TEXT = (r'text ::= "\"" words "\""', r'words ::= [^"\n#\\⟨]{1,400}')


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _written(value: object) -> str:
    """As a plan has it."""
    return json.dumps(value, ensure_ascii=False).replace("#", r"\#")


def one_of(options: Collection[str]) -> str:
    return f"({' | '.join(map(literal, options))})"


def answer_grammar(sources: int, *, needs_sources: bool) -> str:
    """It first points at what it goes by, which is also its one chance to say that nothing fits."""
    forms = [r'"nothing. Not found: " [^\n.。]{1,200} [.。]']
    forms += [] if needs_sources else ['"nothing. No sources: " body']
    if sources:
        ids = one_of([f"[S{number}]" for number in range(1, sources + 1)])
        forms.append(f'{ids}{{1,8}} ": " body')
    return f'root ::= "From " ({" | ".join(forms)})\nbody ::= [^\\x00]+'


def plan_grammar(
    tools: Mapping[str, Tool], added: Sequence[Tool], said: str, files: Sequence[str] = ()
) -> str:
    """Steps refer only to earlier ones, and a tool's numbers are only those that were said."""
    numbers = {f"{each.normalize():f}" for figure in stated_in(said) for each in figure.readings}
    rules = [
        *_TEXT,
        r"field ::= (\".\" [a-zA-Z_] [a-zA-Z0-9_]* | \"[0]\"){0,3}".replace('\\"', '"'),
        f"number ::= {one_of(sorted(numbers)[:_MOST_NUMBERS] or ['1'])}",
        f"whole ::= {one_of(sorted(filter(str.isdigit, numbers))[:_MOST_NUMBERS] or ['1'])}",
    ]
    steps = ""
    for number in range(_MOST_STEPS, 0, -1):
        rules.append(
            f'step{number} ::= "E{number} = " ({" | ".join(_forms(number, tools, added)) or "words"})'
        )
        steps = f"step{number}" + (f' ("\\n" {steps})?' if steps else "")
    whole = [steps, '"none"']
    # Given the choice, it follows these with steps that mean nothing.
    whole += [f'"E1 = {name}(" text ")"' for name in (READ, TABLES, "find") if name in tools]
    if files and numbers and "open" in tools:
        whole.append(f'"E1 = open(" {one_of([*map(_written, files)])} ", page=" whole ")"')
    whole += [f'"E1 = {REMEMBER}(" text ", " text ")"'] * (REMEMBER in tools)
    return "\n".join([f"root ::= {' | '.join(whole)}", *rules])


def numbers_in(said: str) -> list[float]:
    readings = {each for figure in stated_in(said) for each in figure.readings} - {
        1
    }  # "one" is mostly a pronoun
    return [int(each) if each == int(each) else float(each) for each in sorted(readings)[:_MOST_NUMBERS]]


def calls_grammar(actions: Sequence[Tool], first: Sequence[Tool], further: Sequence[Tool]) -> str:
    """A language's code, the message in English, and a few calls. Those after the first may refer to it.

    `first` and `further` are the router's shortlists, which hold only for English.
    """

    def forms(actions: Sequence[Tool], reference: str) -> Iterator[str]:
        for each in actions:
            properties = each.parameters["properties"]
            if all(properties[name].get("enum") != [] for name in each.parameters["required"]):
                yield _free_call(each, reference)

    more = f"{{0,{_MOST_STEPS - 1}}}"
    rules = [
        f'root ::= "en\\n" first ("\\n" later){more} | other "\\n" any ("\\n" any){more}',
        'other ::= ([a-df-z] [a-z] | "e" [a-mo-z]) ": " words',
        f"any ::= {' | '.join(forms(actions, ''))}",
        f"first ::= {' | '.join(forms(first, ''))}",
        f"later ::= {' | '.join(forms(further, 'earlier'))}",
        r'earlier ::= "#E1" | "\"" words? "#E1" words? "\""',
    ]
    return "\n".join([*rules, *_TEXT])


def _free_call(action: Tool, reference: str) -> str:
    """In any order: held to ours, a small model fills in the arguments that lie between those it wants."""
    properties, required = action.parameters["properties"], action.parameters["required"]
    forms = {}
    for name, each in properties.items():
        if each.get("enum") != []:
            values = filter(None, [_value(each), reference * bool(each.get("x-refers"))])
            forms[name] = f"{literal(f'{name}=')} ({' | '.join(values)})"
    first = ' ", " '.join(forms[name] for name in required)
    others = [form for name, form in forms.items() if name not in required]
    more = f'(", " ({" | ".join(others)})){{0,{len(others)}}}' * bool(others)
    arguments = f"{first} {more}" if first else f"(({' | '.join(others)}) {more})?" * bool(others)
    return f'{literal(f"{action.name}(")} {arguments} ")"'


def _forms(number: int, tools: Mapping[str, Tool], added: Sequence[Tool]) -> Iterator[str]:
    earlier = one_of([f"#E{each}" for each in range(1, number)]) if number > 1 else ""
    if LOOKUP in tools:
        yield (
            f'"{LOOKUP}(\\"" words? ({earlier} words?){{1,2}} "\\")"' if earlier else f'"{LOOKUP}(" text ")"'
        )
        yield from [f'"{LOOKUP}(" text ")"'] * bool(earlier)
    if ASK_USER in tools:
        yield f'"{ASK_USER}(" text ")"'
    if earlier and added and "calculate" in tools:
        yield f'"calculate(\\"" ({earlier} | number | [-+*/() ])+ "\\")"'
    for tool in added:
        yield _call(tool, f"{earlier} field" if earlier else "")
        if earlier:
            test = f'(" if #item" field {one_of([" == ", " != ", " > ", " < "])} (text | number))?'
            yield f'{_call(tool, literal("#item") + " field")} " for each " {earlier} field {test}'


def _call(tool: Tool, reference: str) -> str:
    """Named arguments in their order, the required ones first."""
    properties: Mapping[str, Any] = tool.parameters.get("properties", {})
    required = [name for name in properties if name in tool.parameters.get("required", ())]

    def argument(name: str) -> str:
        spelled = name if re.fullmatch(r"[A-Za-z_]\w*", name) else _written(name)
        forms = [_value(properties[name]), reference]
        return f"{literal(f'{spelled}=')} ({' | '.join(filter(None, forms))})"

    impossible = [
        name for name, each in properties.items() if isinstance(each, Mapping) and each.get("enum") == []
    ]
    optional = [argument(name) for name in properties if name not in (*required, *impossible)]

    def rest(start: int) -> str:
        return " ".join(f'(", " {each})?' for each in optional[start:])

    if required:
        arguments = ' ", " '.join(map(argument, required)) + f" {rest(0)}"
    else:
        firsts = [f"{each} {rest(place + 1)}" for place, each in enumerate(optional)]
        arguments = f"({' | '.join(firsts)})?" if firsts else ""
    return f'{literal(f"{tool.name}(")} {arguments} ")"'


def _value(schema: Any, depth: int = 0) -> str:
    if not isinstance(schema, Mapping) or depth > 3:
        return "text"
    if allowed := [schema["const"]] if "const" in schema else schema.get("enum"):
        return one_of([*map(_written, allowed)])
    options = [each if isinstance(each, Mapping) else {} for each in schema.get("anyOf", ())]
    if options := [each for each in options if each.get("type") != "null"]:
        kinds = [each for each in options if each.get("type") in ("number", "integer")] or options
        return f"({' | '.join(_value(each, depth + 1) for each in kinds)})"
    types = types_of(schema)
    if "array" in types and "string" not in types:
        item = _value(schema.get("items"), depth + 1)
        return f'("[" {item} (", " {item}){{0,11}} "]")'
    if fields := schema.get("properties"):
        named = (
            f"{literal(f'{_written(name)}: ')} {_value(each, depth + 1)}" for name, each in fields.items()
        )
        return '("{" ' + ' ", " '.join(named) + ' "}")'
    if types - {"null"} == {"object"}:
        return '("{" (text ": " (text | number) (", " text ": " (text | number)){0,5})? "}")'
    if types & {"number", "integer"}:
        return "number" if "number" in types else "whole"
    return '("true" | "false")' if "boolean" in types else "text"
