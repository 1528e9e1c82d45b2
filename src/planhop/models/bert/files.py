"""Prepares an encoder once: a folder with its graph, its tokenizer and a description."""

import re
from pathlib import Path
from typing import Any, Literal

from planhop.core.errors import ModelError
from planhop.core.record import Record
from planhop.models.cache import CacheEntry
from planhop.models.sources import Source, announce, converting, find_source, link_or_copy, read_json

Head = Literal["states", "labels", "spans"]

_FORMAT = 2
_PUBLISHED = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_DESCRIPTIONS = (
    *("config.json", "tokenizer.json", "tokenizer_config.json", "vocab.json", "merges.txt", "vocab.txt"),
    *("1_Pooling/config.json", "sentence_bert_config.json", "config_sentence_transformers.json"),
)
_NEEDS = {"labels": "ForSequenceClassification", "spans": "ForQuestionAnswering"}
_LONGEST = 512


class Description(Record):
    max_tokens: int
    pad_id: int
    batches: bool
    """Whether a row's result is known not to depend on the other rows."""
    labels: tuple[str, ...]
    pooling: Literal["mean", "first"]
    prefixes: dict[str, str]


class EncoderFiles:
    def __init__(self, name: str, head: Head, cache_dir: Path) -> None:
        self.name, self._head, self._cache_dir = name, head, cache_dir

    @property
    def ready(self) -> bool:
        return self._entry(find_source(self.name)).ready

    def fetch(self) -> Path:
        source = find_source(self.name)
        return self._entry(source).ensure(lambda to: self._build(source, to))

    def _entry(self, source: Source) -> CacheEntry:
        return CacheEntry.of(self._cache_dir, "encoders", _FORMAT, source.name, self._head, source.identity())

    def _build(self, source: Source, to: Path) -> None:
        from planhop.models.bert.graph import Graph, can_convert
        from planhop.models.weights import Weights, weight_files

        files = source.files()
        with converting(self.name):
            folder = source.fetch(name for name in _DESCRIPTIONS if name in files)
            config = read_json(folder / "config.json") if "config.json" in files else {}
            self._check_task(config)
            # Ours first: it is faster than a generic export, and the same whatever it is batched with.
            ours = bool(can_convert(config) and weight_files(files))
            published = next((name for name in _PUBLISHED if name in files), None)
            if ours:
                announce(source, weight_files(files))
                Graph(config, Weights(source.fetch(weight_files(files)))).save(self._head, to / "model.onnx")
            elif published:
                announce(source, (name for name in files if name.startswith(published)))
                for name in (name for name in files if name.startswith(published)):
                    saved_as = "model.onnx" if name == published else Path(name).name
                    link_or_copy(source.fetch([name]) / name, to / saved_as)
            else:
                raise ModelError(
                    f"{self.name} is neither ONNX nor BERT or RoBERTa safetensors; choose another"
                )
            _save_tokenizer(folder, to / "tokenizer.json")
            (to / "encoder.json").write_text(_describe(self.name, folder, ours).model_dump_json(), "utf-8")

    def _check_task(self, config: dict[str, Any]) -> None:
        if not config:
            raise ModelError(f"{self.name} has no config.json; name a Transformers model")
        needed, declared = _NEEDS.get(self._head, ""), config.get("architectures")
        if declared and not declared[0].endswith(needed):
            raise ModelError(f"{self.name} is a {declared[0]}; this job needs a model {needed}")


def _describe(name: str, folder: Path, batches: bool) -> Description:
    from planhop.models.bert.graph import first_position

    config = read_json(folder / "config.json")
    positions = config.get("max_position_embeddings", _LONGEST) - first_position(config)
    trained_on = read_json(folder / "sentence_bert_config.json").get("max_seq_length") or _LONGEST
    labels = config.get("id2label", {})
    return Description(
        max_tokens=min(positions, trained_on, _LONGEST),
        pad_id=config.get("pad_token_id") or 0,
        batches=batches,
        labels=tuple(labels[number].lower() for number in sorted(labels, key=int)),
        pooling="first"
        if read_json(folder / "1_Pooling/config.json").get("pooling_mode_cls_token")
        else "mean",
        prefixes=_prefixes(name, folder),
    )


def _prefixes(name: str, folder: Path) -> dict[str, str]:
    """What the embedder was trained to see before a text."""
    prompts = read_json(folder / "config_sentence_transformers.json").get("prompts") or {}
    if not any(prompts.values()):
        return usual_prefixes(name)
    return {"query": prompts.get("query", ""), "passage": prompts.get("passage", prompts.get("document", ""))}


def usual_prefixes(name: str) -> dict[str, str]:
    """E5 has its own, but says so only in its model card."""
    is_e5 = re.search(r"\be5-(small|base|large)", name.lower())
    return {kind: f"{kind}: " if is_e5 else "" for kind in ("query", "passage")}


def _save_tokenizer(folder: Path, to: Path) -> None:
    from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors

    if (folder / "tokenizer.json").exists():
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
    else:
        if (folder / "merges.txt").exists():
            tokenizer = Tokenizer(models.BPE(folder / "vocab.json", folder / "merges.txt", byte_level=True))
            words = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
            tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(words), "isolated")
            opening, closing, separators, second_type = "<s>", "</s>", 2, 0
        else:
            tokenizer = Tokenizer(models.WordPiece(folder / "vocab.txt"))
            lowercase = read_json(folder / "tokenizer_config.json").get("do_lower_case", True)
            tokenizer.normalizer = normalizers.BertNormalizer(lowercase=lowercase)
            tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
            opening, closing, separators, second_type = "[CLS]", "[SEP]", 1, 1
        first, last = map(tokenizer.compile().token_to_id, (opening, closing))
        start: list[dict[str, Any]] = [{"ids": [first]}, {"seq": "A"}]
        second = [{"seq": "B", "type_id": second_type}, {"ids": [last], "type_id": second_type}]
        tokenizer.post_processor = processors.TemplateProcessing(
            [*start, {"ids": [last]}], [*start, {"ids": [last] * separators}, *second]
        )
    tokenizer.padding = tokenizer.truncation = None
    tokenizer.save(to, pretty=False)
