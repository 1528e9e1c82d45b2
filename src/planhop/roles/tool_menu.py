"""Which tools a model is told of, and in what words."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median_low
from typing import Any

from planhop.core.arguments import types_of
from planhop.core.plan import ASK_USER, READ, REMEMBER, SEARCH, TABLES
from planhop.core.text import content_words, stem
from planhop.core.tool import Tool
from planhop.memory.nearest import NearestExamples
from planhop.models.encoders import Embedder, Reranker

_FOR_PLANS = ("documents",)
_FOR_OTHERS_RESULTS = ("calculate", "filter", "best")
"""An answer does its own arithmetic, so these are worth their words only where a tool takes the result."""
_OWN = (SEARCH, "find", "open", READ, *_FOR_PLANS, TABLES, *_FOR_OTHERS_RESULTS, ASK_USER, REMEMBER)

_RERANKED = 32
_NEUTRAL = ("What is it?", "Please do that for me.", "Who is she?", "How many do we have?", "Where was it?")


class ToolMenu:
    def __init__(self, embedder: Embedder, reranker: Reranker | None = None) -> None:
        self._embedder = embedder
        self._reranker = reranker
        self._indexes: dict[tuple[tuple[str, str], ...], _Index] = {}

    async def shortlist(self, question: str, tools: Mapping[str, Tool], most: int) -> list[Tool]:
        """The `most` tools that best fit the question, best first, built-in ones aside."""
        added = added_tools(tools)
        if len(added) <= most:
            return added
        return [tool for tool, _ in (await self.likeness(question, added))[:most]]

    async def likeness(self, question: str, tools: Sequence[Tool]) -> list[tuple[Tool, float]]:
        """Best first, by meaning and by shared words. A plain fit scores about 3, and no fit about 0."""
        if not tools:
            return []
        examples = tuple((text, tool.name) for tool in tools for text in _texts(tool))
        index = self._indexes.setdefault(examples, _Index(NearestExamples(self._embedder, examples)))
        near = await index.similarities(question)
        shared = _shared_words(question, tools)
        scores = {tool.name: min(near[tool.name] / 0.02, 6) + shared[tool.name] for tool in tools}
        if self._reranker:
            best = sorted(tools, key=lambda tool: -scores[tool.name])[:_RERANKED]
            logits = await self._reranker.score(question, [_texts(tool)[0] for tool in best])
            for tool, logit in zip(best, logits, strict=True):
                scores[tool.name] += math.log1p(max(logit + 11, 0))
        return sorted(((tool, scores[tool.name]) for tool in tools), key=lambda pair: -pair[1])


@dataclass
class _Index:
    examples: NearestExamples[str]
    usual: dict[str, float] | None = None

    async def similarities(self, question: str) -> dict[str, float]:
        """Above what is usual, since some descriptions lie near every request, and some requests near all."""
        if self.usual is None:
            probes = [await self._raw(text) for text in _NEUTRAL]
            self.usual = {name: fmean(probe[name] for probe in probes) for name in probes[0]}
        gains = {name: value - self.usual[name] for name, value in (await self._raw(question)).items()}
        level = median_low(gains.values())
        return {name: gain - level for name, gain in gains.items()}

    async def _raw(self, text: str) -> dict[str, float]:
        return dict(await self.examples.nearest(text, len(self.examples)))


def _shared_words(question: str, tools: Sequence[Tool]) -> dict[str, float]:
    """A word counts for more the fewer tools have it."""
    known = {tool.name: _stems(" ".join(_texts(tool))) & _stems(question) for tool in tools}
    holders = Counter(each for stems in known.values() for each in stems)
    return {name: sum(holders[each] ** -0.5 for each in stems) for name, stems in known.items()}


def _stems(text: str) -> set[str]:
    return set(map(stem, content_words(text)))


def _texts(tool: Tool) -> list[str]:
    return [f"{tool.name.replace('_', ' ')}: {tool.description}", *tool.examples]


def added_tools(tools: Mapping[str, Tool]) -> list[Tool]:
    return [tool for tool in tools.values() if tool.offered and not tool.built_in]


def built_in(tools: Mapping[str, Tool], *, beside_others: bool = False, native: bool = False) -> list[Tool]:
    """Those that a model is told of. A lookup is taught as a bare question."""
    left_out = (*(() if beside_others else _FOR_OTHERS_RESULTS), *(_FOR_PLANS if native else ()))
    own = (tools[name] for name in _OWN if name in tools and name not in left_out)
    return [tool for tool in own if tool.built_in]


def native_parameters(tool: Tool) -> dict[str, Any]:
    """Its schema without the parameters that are of no use in this run."""
    properties: Mapping[str, Any] = tool.parameters.get("properties", {})
    shown = {name: schema for name, schema in properties.items() if not _noted(schema, "x-hidden")}
    return {**tool.parameters, "properties": shown}


def _noted(schema: Any, key: str) -> bool:
    """A schema may also be a bare `true`."""
    return isinstance(schema, Mapping) and bool(schema.get(key))


def describe(tools: Iterable[Tool]) -> str:
    return "\n".join(map(_signature, tools))


def _signature(tool: Tool) -> str:
    required = tool.parameters.get("required", ())
    properties = native_parameters(tool)["properties"]
    parameters = [f"{name}{'' if name in required else '?'}: {_shape(s)}" for name, s in properties.items()]
    returns = f" -> {_shape(tool.returns)}" if tool.returns else ""
    notes = [f"{name}: {s['description']}" for name, s in properties.items() if _noted(s, "description")]
    about = " ".join(" ".join([tool.description, *notes]).split())
    return f"{tool.name}({', '.join(parameters)}){returns}{' [writes]' if tool.writes else ''}  {about}"


def _shape(schema: Any, depth: int = 0) -> str:
    if not isinstance(schema, Mapping):
        return "any"
    if "enum" in schema:
        return "|".join(
            f'"{option}"' if isinstance(option, str) else str(option) for option in schema["enum"]
        )
    if options := [each for each in schema.get("anyOf", ()) if types_of(each) != {"null"}]:
        return "|".join(_shape(option, depth) for option in options)
    if "items" in schema:
        return f"[{_shape(schema['items'], depth)}]"
    if schema.get("properties") and depth < 2:
        return "{" + ", ".join(f"{k}: {_shape(v, depth + 1)}" for k, v in schema["properties"].items()) + "}"
    return "string" if schema.get("x-parts") else "|".join(sorted(types_of(schema) - {"null"})) or "any"
