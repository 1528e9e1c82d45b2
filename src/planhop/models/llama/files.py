"""Finds the GGUF file that a model's name stands for, downloading or converting it the first time."""

import re
from pathlib import Path

from planhop.core.errors import ModelError, SettingsError, did_you_mean
from planhop.models.cache import CacheEntry
from planhop.models.sources import announce, converting, find_source, link_or_copy

_FORMAT = 1
_CONVERTS_TO = ("Q4_0", "Q5_0", "Q8_0", "F16")
_PREFERRED = ("Q4_K_M", "Q4_0", "Q5_K_M", "Q8_0")
_DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
_INSTEAD = (
    "\nTo use a model that you already have, stop this and give --model ollama:NAME, "
    "or a hosted one with --model openai:NAME or anthropic:NAME"
)
_SHARD = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")


class GgufFile:
    """A path, as it is."""

    def __init__(self, name: str) -> None:
        self._path = Path(name).expanduser()

    @property
    def ready(self) -> bool:
        return bool(self.fetch())

    def fetch(self) -> Path:
        if not self._path.is_file():
            raise ModelError(f"there is no model file at {self._path}; check the path")
        return self._path


class CachedGguf:
    """A repository or a folder, with `:QUANT` after it if the size matters."""

    def __init__(self, name: str, cache_dir: Path) -> None:
        sized = re.fullmatch(r"(.{2,}):(\w+)", name)
        try:
            self._source = find_source(sized[1] if sized else name)
        except SettingsError:
            raise SettingsError(
                f"can't tell what model {name!r} is; give PROVIDER:NAME (as in openai:{name} or "
                f"ollama:{name}), a URL, a hub repository such as owner/name, a folder or a .gguf file"
            ) from None
        self._quant = sized[2].upper() if sized else None
        label = f"{self._source.name}:{self._quant}" if sized else self._source.name
        self._entry = CacheEntry.of(cache_dir, "chat", _FORMAT, label, self._source.identity())

    @property
    def ready(self) -> bool:
        return self._entry.ready

    def fetch(self) -> Path:
        if found := sorted(self._entry.ensure(self._build).glob("*.gguf")):
            return found[0]
        raise ModelError(f"the cached copy of {self._source.name} is damaged; delete {self._entry.path}")

    def _build(self, to: Path) -> None:
        files = self._source.files()
        with converting(self._source.name):
            if published := choose_gguf(files, self._quant):
                announce(self._source, published, _INSTEAD)
                folder = self._source.fetch(published)
                for name in published:
                    link_or_copy(folder / name, to / Path(name).name)
            else:
                self._convert(files, to / "model.gguf")

    def _convert(self, files: list[str], to: Path) -> None:
        from planhop.models.llama.convert import check_convertible, convert
        from planhop.models.weights import weight_files

        name, quant = self._source.name, self._quant or _CONVERTS_TO[0]
        if not weight_files(files):
            raise ModelError(f"{name} has no GGUF or safetensors weights; name a repository that has")
        if quant not in _CONVERTS_TO:
            raise SettingsError(f"can't convert {name} to {quant}; {did_you_mean(quant, _CONVERTS_TO)}")
        check_convertible(name, self._source.fetch(file for file in _DESCRIPTIONS if file in files))
        announce(self._source, weight_files(files), _INSTEAD)
        convert(self._source.fetch(weight_files(files)), to, quant)


def find_gguf(name: str, cache_dir: Path) -> GgufFile | CachedGguf:
    return GgufFile(name) if name.lower().endswith(".gguf") else CachedGguf(name, cache_dir)


def choose_gguf(files: list[str], quant: str | None) -> list[str]:
    """The file of that size, or of the usual one, with all its shards. Empty if there is no GGUF at all."""
    models: dict[str, list[str]] = {}
    for name in sorted(files):
        if name.endswith(".gguf") and not re.search("mmproj|imatrix", name.lower()):
            models.setdefault(_SHARD.sub("", name), []).append(name)
    sizes = {re.split(r"[-./]", name)[-2].upper(): shards for name, shards in reversed(models.items())}
    if quant and sizes and quant not in sizes:
        raise SettingsError(f"there is no {quant} file of this model; {did_you_mean(quant, sizes)}")
    return next((sizes[size] for size in (quant, *_PREFERRED, *sorted(sizes)) if size in sizes), [])
