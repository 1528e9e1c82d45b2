"""An embedder behind OpenAI's `/embeddings`, and a reranker behind Cohere's `/rerank`."""

from __future__ import annotations

import math
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from planhop.core.errors import ModelError, SettingsError, ToolError
from planhop.http.client import HttpClient
from planhop.http.messages import Service, StatusError
from planhop.http.secrets import Secrets, read_token
from planhop.http.settings import HttpSettings
from planhop.models.bert.files import usual_prefixes
from planhop.models.chat import well_formed
from planhop.models.hosted.target import URL_KEY_ENV, Target, find_target
from planhop.models.settings import ChatSettings, EmbedderSettings, EncoderSettings

if TYPE_CHECKING:
    from planhop.models.weights import Floats

T = TypeVar("T")
Reply = TypeVar("Reply", bound=BaseModel)

_PROVIDERS = {
    "openai": ("OPENAI_BASE_URL", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    "cohere": ("CO_BASE_URL", "https://api.cohere.com/v2", "CO_API_KEY"),
}
_LONGEST, _SHORTEST = 2000, 100
"""In characters. The first is about the 512 tokens that a local encoder reads."""
_TOO_LONG = re.compile(r"too (long|large|many)|exceed|maximum|larger than|less than \d+ tokens", re.I)
_UNRELATED = "What is the boiling point of water?", "The orchestra rehearses on Tuesdays."
_NEARLY_NONE = 1e-6


class _Vector(BaseModel):
    index: int
    embedding: Annotated[list[FiniteFloat], Field(min_length=1)]


class _Vectors(BaseModel):
    data: list[_Vector]


class _Score(BaseModel):
    index: int
    relevance_score: FiniteFloat


class _Scores(BaseModel):
    results: list[_Score]


def encoder_target(spec: EncoderSettings) -> Target | None:
    """None for a local model."""
    target = find_target(ChatSettings(name=spec.name, url=spec.url, api_key_env=spec.api_key_env))
    if target and not target.url:
        if target.provider not in _PROVIDERS:
            raise SettingsError(f"{target.label} can't be an encoder; give its server's URL, as URL#NAME")
        url_env, url, key_env = _PROVIDERS[target.provider]
        return replace(target, url=os.environ.get(url_env) or url, key_env=target.key_env or key_env)
    return target


class HostedEncoder(ABC):
    path: ClassVar[str]

    def __init__(self, target: Target, spec: EncoderSettings) -> None:
        self.name = target.label
        self._target, self._batch = target, spec.batch
        self._http = HttpClient(HttpSettings(timeout=spec.timeout, retries=3))

    @abstractmethod
    async def ping(self) -> None: ...

    async def load(self) -> None:
        """There is nothing to load."""
        self._service()

    async def close(self) -> None:
        await self._http.close()

    async def _in_batches(
        self, texts: Sequence[str], ask: Callable[[list[str]], Awaitable[list[T]]]
    ) -> list[T]:
        """What the server finds too long is halved: first the batch, and then the text."""

        async def fitted(batch: list[str]) -> list[T]:
            try:
                return await ask(batch)
            except ToolError as error:
                if not _is_too_long(error) or (len(batch) == 1 and len(batch[0]) <= _SHORTEST):
                    raise self._explained(error) from None
            if half := len(batch) // 2:
                return await fitted(batch[:half]) + await fitted(batch[half:])
            return await fitted([batch[0][: len(batch[0]) // 2]])

        cut = [well_formed(text[:_LONGEST]) or " " for text in texts]
        starts = range(0, len(cut), self._batch)
        return [each for start in starts for each in await fitted(cut[start : start + self._batch])]

    async def _post(self, body: dict[str, Any], shape: type[Reply]) -> Reply:
        named = {"model": self._target.model} if self._target.model else {}
        response = await self._http.call(self._service(), "POST", self.path, json=named | body, writes=False)
        try:
            return shape.model_validate_json(response.body)
        except ValidationError:
            raise self._misshapen() from None

    def _service(self) -> Service:
        target = self._target
        key = read_token(target.key_env or URL_KEY_ENV) if target.key_env or target.key() else ""
        url = (target.url or "").removesuffix(f"/{self.path}")
        return Service(url, {"Authorization": f"Bearer {key}"} if key else {}, secrets=Secrets([key]))

    def _in_order(self, found: list[tuple[int, T]], count: int) -> list[T]:
        if sorted(at for at, _ in found) != [*range(count)]:
            raise self._misshapen()
        return [value for _, value in sorted(found, key=lambda pair: pair[0])]

    def _misshapen(self) -> ModelError:
        return ModelError(
            f"{self._target.label} did not answer /{self.path} with one result for each text; check the URL"
        )

    def _explained(self, error: ToolError) -> ModelError:
        label = self._target.label
        if not isinstance(error, StatusError):
            return ModelError(f"can't use {label} ({error}); check the address, and that the server is up")
        if error.status in (401, 403):  # the body often quotes part of the key
            return ModelError(f"{label} refused the key; check {self._target.key_env or URL_KEY_ENV}")
        mend = (
            "try again later" if error.status == 429 else f"check that it serves this model at /{self.path}"
        )
        return ModelError(f"{label} failed ({error}); {mend}")


def _is_too_long(error: ToolError) -> bool:
    return isinstance(error, StatusError) and (
        error.status == 413
        or (error.status in (400, 422, 500) and bool(_TOO_LONG.search(error.response.text)))
    )


class HostedEmbedder(HostedEncoder):
    path = "embeddings"

    def __init__(self, target: Target, spec: EmbedderSettings) -> None:
        super().__init__(target, spec)
        usual, given = (
            usual_prefixes(target.model),
            {"query": spec.query_prefix, "passage": spec.passage_prefix},
        )
        self._prefixes = {kind: usual[kind] if prefix is None else prefix for kind, prefix in given.items()}
        # A server may move without a rebuild, but another prefix makes other vectors.
        self.name = target.model or target.address
        if self._prefixes["passage"] != usual["passage"]:
            self.name += f" after {self._prefixes['passage']!r}"

    async def ping(self) -> None:
        await self.embed(["?"], "query")

    async def embed(self, texts: Sequence[str], kind: Literal["query", "passage"]) -> Floats:
        import numpy as np

        async def ask(batch: list[str]) -> list[list[float]]:
            reply = await self._post({"input": batch, "encoding_format": "float"}, _Vectors)
            return self._in_order([(each.index, each.embedding) for each in reply.data], len(batch))

        rows = await self._in_batches([self._prefixes[kind] + text for text in texts or [""]], ask)
        if len({*map(len, rows)}) > 1:
            raise self._misshapen()
        vectors = np.array(rows, np.float32)[: len(texts)]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
        return vectors


class HostedReranker(HostedEncoder):
    """A server gives logits or probabilities. An unrelated text shows which, as its logit is below 0."""

    path = "rerank"
    _gives_logits: bool | None = None

    async def ping(self) -> None:
        [score] = await self._scores(_UNRELATED[0], _UNRELATED[1:])
        self._gives_logits = self._gives_logits or not 0 <= score <= 1

    async def score(self, query: str, texts: Sequence[str]) -> list[float]:
        scores = await self._scores(query, texts)
        if not all(0 <= score <= 1 for score in scores):
            self._gives_logits = True
        if scores and self._gives_logits is None:
            await self.ping()
        if self._gives_logits:
            return scores
        return [math.log((score + _NEARLY_NONE) / (1 - score + _NEARLY_NONE)) for score in scores]

    async def _scores(self, query: str, texts: Sequence[str]) -> list[float]:
        async def ask(batch: list[str]) -> list[float]:
            # A long query gives up room as the texts do.
            asked = well_formed(query[: max(4 * _SHORTEST, *map(len, batch))])
            reply = await self._post({"query": asked, "documents": batch, "top_n": len(batch)}, _Scores)
            return self._in_order([(each.index, each.relevance_score) for each in reply.results], len(batch))

        return await self._in_batches(texts, ask)
