"""Every model that one application uses, each loaded when it is first needed."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from planhop.core.errors import PlanhopError, SettingsError, did_you_mean
from planhop.models.background import usable_cores
from planhop.models.bert.tasks import Encoder, OnnxEmbedder, OnnxEntailer, OnnxReader, OnnxReranker
from planhop.models.bert.worker import Worker
from planhop.models.chat import ChatModel
from planhop.models.encoders import Embedder, Entailer, Reranker, SpanReader
from planhop.models.hosted.encoders import HostedEmbedder, HostedEncoder, HostedReranker, encoder_target
from planhop.models.hosted.model import HostedModel
from planhop.models.hosted.target import find_target
from planhop.models.llama.model import LocalModel
from planhop.models.reply_cache import CachedReplies
from planhop.models.settings import (
    ROLES,
    ChatSettings,
    EmbedderSettings,
    EncoderSettings,
    ModelSettings,
    Role,
)

Part = Literal[Role, "embedder", "reranker", "reader", "entailer"]
State = Literal["ready", "not_downloaded", "failed"]
PARTS: tuple[Part, ...] = (*ROLES, "embedder", "reranker", "reader", "entailer")


@dataclass(frozen=True)
class ModelStatus:
    part: Part
    name: str
    state: State
    detail: str


class Models:
    """Objects given by keyword replace those that the settings name, and stay the caller's to close."""

    def __init__(
        self,
        settings: ModelSettings | None = None,
        *,
        chat: ChatModel | Mapping[Role, ChatModel] | None = None,
        embedder: Embedder | None = None,
        reranker: Reranker | None = None,
        reader: SpanReader | None = None,
        entailer: Entailer | None = None,
    ) -> None:
        self.settings = settings = settings or ModelSettings()
        self._threads = settings.threads or usable_cores()
        self._given = dict(chat) if isinstance(chat, Mapping) else dict.fromkeys(ROLES, chat) if chat else {}
        for role in self._given:
            if role not in ROLES:
                raise SettingsError(f"there is no role {role!r}; {did_you_mean(role, ROLES)}")
        self._opened: dict[ChatSettings, LocalModel | HostedModel] = {}
        shared = (settings.cache_dir, self._threads, Worker())
        self.embedder: Embedder = embedder or _embedder(settings.embedder, *shared)
        self.reranker: Reranker = reranker or _reranker(settings.reranker, *shared)
        self.reader: SpanReader = reader or OnnxReader(settings.reader, *shared)
        self.entailer: Entailer = entailer or OnnxEntailer(settings.entailer, *shared)
        self._remembered: dict[ChatSettings, CachedReplies] = {}

    def chat(self, role: Role, instead: str | ChatSettings | None = None) -> ChatModel:
        """Roles and agents that name the same model share one."""
        if role in self._given and not instead:
            return self._given[role]
        spec = ChatSettings(name=instead) if isinstance(instead, str) else instead or self.settings.chat(role)
        folder = self.settings.reply_cache
        if folder is None:
            return self._open(spec)
        sampling = spec.model_dump_json(include={"temperature", "top_p", "reasoning_effort", "max_tokens"})
        return self._remembered.setdefault(spec, CachedReplies(self._open(spec), folder, sampling))

    async def warm(self, *parts: Part) -> None:
        """Loads these ahead of their first use, or all of them. Raises the first failure at the end."""
        models = dict.fromkeys(self._own(part) for part in parts or PARTS)
        for outcome in await asyncio.gather(*(m.load() for m in models if m), return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome

    async def check(self) -> list[ModelStatus]:
        """Whether each model is on disk or answers. Downloads nothing; a hosted model gets one prompt."""
        found: dict[object, tuple[str, State, str]] = {}
        statuses = []
        for part in PARTS:
            try:
                model = self._own(part)
            except SettingsError as error:
                statuses.append(ModelStatus(part, "", "failed", str(error)))
                continue
            if model is not None:
                found[model] = found.get(model) or (model.name, *await _state(model))
                statuses.append(ModelStatus(part, *found[model]))
        return statuses

    async def close(self) -> None:
        """Frees the models. One that is used afterwards loads again."""
        for model in self._opened.values():
            await model.close()
        for encoder in (self.embedder, self.reranker, self.reader, self.entailer):
            if isinstance(encoder, Encoder):
                encoder.unload()
            elif isinstance(encoder, HostedEncoder):
                await encoder.close()

    def _own(self, part: Part) -> LocalModel | HostedModel | Encoder | HostedEncoder | None:
        if part in ROLES:
            return None if part in self._given else self._open(self.settings.chat(part))
        encoder = getattr(self, part)
        return encoder if isinstance(encoder, Encoder | HostedEncoder) else None

    def _open(self, spec: ChatSettings) -> LocalModel | HostedModel:
        if spec not in self._opened:
            target = find_target(spec)
            self._opened[spec] = (
                HostedModel(target, spec)
                if target
                else LocalModel(spec, self.settings.cache_dir, self._threads)
            )
        return self._opened[spec]


def _embedder(given: str | EmbedderSettings, *shared: *tuple[Path, int, Worker]) -> Embedder:
    spec = EmbedderSettings(name=given) if isinstance(given, str) else given
    target = encoder_target(spec)
    return HostedEmbedder(target, spec) if target else OnnxEmbedder(_local_name(spec), *shared)


def _reranker(given: str | EncoderSettings, *shared: *tuple[Path, int, Worker]) -> Reranker:
    spec = EncoderSettings(name=given) if isinstance(given, str) else given
    target = encoder_target(spec)
    return HostedReranker(target, spec) if target else OnnxReranker(_local_name(spec), *shared)


def _local_name(spec: EncoderSettings) -> str:
    if unused := sorted(spec.model_dump(exclude_defaults=True).keys() - {"name"}):
        raise SettingsError(f"{unused[0]} is for a model on a server, and {spec.name} is local; add a url")
    return spec.name


async def _state(
    model: LocalModel | HostedModel | Encoder | HostedEncoder,
) -> tuple[State, str]:
    try:
        if isinstance(model, HostedModel | HostedEncoder):
            await model.ping()
            return "ready", "answers"
        if await asyncio.to_thread(lambda: model.files.ready):
            return "ready", "on disk"
    except PlanhopError as error:
        return "failed", str(error)
    return "not_downloaded", "downloads at first use"
