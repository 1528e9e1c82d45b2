"""Turns a Llama, Granite or SmolLM3 model in safetensors into a GGUF file, one tensor at a time."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quant
from numpy.typing import NDArray

from planhop.core.errors import ModelError
from planhop.models.sources import read_json, with_progress
from planhop.models.weights import Floats, Weights

_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "granite": gguf.MODEL_ARCH.GRANITE,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
}
_ROWS_AT_ONCE = 64  # keeps the quantiser's temporaries in the CPU's cache


def check_convertible(name: str, folder: Path) -> None:
    """From the small files alone, so that a refusal comes before the download."""
    config, tokenizer = read_json(folder / "config.json"), read_json(folder / "tokenizer.json")
    if config.get("model_type") not in _ARCHITECTURES:
        fault = f"its architecture is {config.get('model_type')!r}, not one of {', '.join(_ARCHITECTURES)}"
    elif config.get("rope_scaling") or config.get("rope_parameters", {}).get("factor"):
        fault = "it scales its positions"
    elif _pre_tokenizer(tokenizer) is None:
        fault = "its tokenizer is of an unknown kind"
    else:
        return
    raise ModelError(f"can't convert {name}: {fault}; name a GGUF file or a repository that has one")


def convert(folder: Path, to: Path, quant: str) -> None:
    config, weights = read_json(folder / "config.json"), Weights(folder)
    writer = gguf.GGUFWriter(to, config["model_type"])
    _describe_network(writer, config, quant)
    _describe_vocabulary(writer, folder, config["vocab_size"])

    names = gguf.get_tensor_name_map(_ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
    tensors = [(name, _kind(name, shape, Quant[quant])) for name, shape in weights.shapes.items()]
    tensors = [(name, kind) for name, kind in tensors if not name.endswith("inv_freq")]
    for name, kind in tensors:
        if not (renamed := names.get_name(name, try_suffixes=(".weight", ".bias"))):
            raise ValueError(f"unknown tensor {name}")
        shape = gguf.quant_shape_to_byte_shape(weights.shapes[name], kind)
        writer.add_tensor_info(renamed, shape, np.dtype(np.uint8), int(np.prod(shape)), kind)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name, kind in with_progress(tensors, "converting"):
            writer.write_tensor_data(_quantize(_reorder(name, weights[name], config), kind))
    finally:
        writer.close()


def _kind(name: str, shape: tuple[int, ...], wanted: Quant) -> Quant:
    if len(shape) == 1:
        return Quant.F32
    if shape[1] % 32 or wanted == Quant.F16:
        return Quant.F16
    # An error in the vocabulary's rows goes straight into the choice of token.
    return Quant.Q8_0 if "embed_tokens" in name or "lm_head" in name else wanted


def _quantize(tensor: Floats, kind: Quant) -> NDArray[Any]:
    if tensor.ndim == 1:
        return tensor
    starts = range(0, len(tensor), _ROWS_AT_ONCE)
    return np.concatenate([gguf.quantize(tensor[at : at + _ROWS_AT_ONCE], kind) for at in starts])


def _reorder(name: str, tensor: Floats, config: dict[str, Any]) -> Floats:
    """Transformers rotates a head's two halves against each other; llama.cpp rotates neighbours."""
    if ".q_proj." not in name and ".k_proj." not in name:
        return tensor
    halves = tensor.reshape(-1, 2, _head_size(config) // 2, *tensor.shape[1:])
    return halves.swapaxes(1, 2).reshape(tensor.shape)


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any], quant: str) -> None:
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quant}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config.get("num_key_value_heads", config["num_attention_heads"]))
    writer.add_key_length(_head_size(config))
    writer.add_value_length(_head_size(config))
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(float(config.get("rope_parameters", config).get("rope_theta", 10_000)))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _describe_vocabulary(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    tokens = [(f"[PAD{number}]", gguf.TokenType.UNUSED) for number in range(size)]
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number] = (text, gguf.TokenType.NORMAL)
    for added in tokenizer.get("added_tokens", []):
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(str(_pre_tokenizer(tokenizer)))
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    gguf.SpecialVocab(folder, load_merges=True, n_vocab=size).add_to_gguf(writer, quiet=True)


def _pre_tokenizer(tokenizer: dict[str, Any]) -> str | None:
    """llama.cpp's name for the way that a byte-level tokenizer splits words."""
    splitter = tokenizer.get("pre_tokenizer") or {}
    kinds = [part.get("type") for part in splitter.get("pretokenizers", [splitter])]
    if kinds == ["ByteLevel"]:
        return "gpt-2"
    if kinds == ["Digits", "ByteLevel"]:
        return "smollm"
    if kinds == ["Split", "ByteLevel"] and r"\\p{N}{1,3}" in json.dumps(splitter):
        return "llama-bpe" if tokenizer["model"].get("ignore_merges") else "dbrx"
    return None
