"""Convert the publisher's weights of the default model to a Q8_0 GGUF."""

import json
from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray

from perdure.core.values import Json
from perdure.models.local.source import DEFAULT_MODEL

FILES = ["config.json", "tokenizer.json", "chat_template.jinja", "model.safetensors"]
Q8_0 = gguf.GGMLQuantizationType.Q8_0
NAMES = {
    "embed_tokens": "token_embd",  # Tied: it is the output layer too.
    "norm": "output_norm",
    "input_layernorm": "attn_norm",
    "q_proj": "attn_q",
    "k_proj": "attn_k",
    "v_proj": "attn_v",
    "o_proj": "attn_output",
    "post_attention_layernorm": "ffn_norm",
    "output_linear": "ffn_down",
}

Bf16 = NDArray[np.uint16]  # numpy has no bfloat16, so these are its raw bits.


def read_tensors(path: Path) -> Iterator[tuple[str, Bf16]]:
    """A safetensors file is an 8-byte length, a JSON index of that length, then the data."""
    with path.open("rb") as file:
        size = int.from_bytes(file.read(8), "little")
        index = json.loads(file.read(size))
        index.pop("__metadata__", None)
        for name, entry in index.items():
            if entry["dtype"] != "BF16":
                raise ValueError(f"{name} is {entry['dtype']}, expected BF16")
            start, end = entry["data_offsets"]
            file.seek(8 + size + start)
            yield name, np.frombuffer(file.read(end - start), "<u2").reshape(entry["shape"])


def translate(name: str, tensor: Bf16, head_size: int) -> dict[str, Bf16]:
    """Give a tensor the name and layout that llama.cpp expects."""
    parts = name.split(".")
    kind = parts[-2]
    block = f"blk.{parts[2]}." if parts[1] == "layers" else ""
    if kind == "input_linear":
        gate, up = np.split(tensor, 2)
        return {f"{block}ffn_gate.weight": gate, f"{block}ffn_up.weight": up}
    if kind in ("q_proj", "k_proj"):
        # RoPE pairs a head's row i with row i + half; llama.cpp wants each pair adjacent.
        rows = np.arange(len(tensor)).reshape(-1, 2, head_size // 2)
        tensor = tensor[rows.transpose(0, 2, 1).ravel()]
    return {f"{block}{NAMES[kind]}.weight": tensor}


def widen(tensor: Bf16) -> NDArray[np.float32]:
    return (tensor.astype(np.uint32) << 16).view(np.float32)


def add_tensor(writer: gguf.GGUFWriter, name: str, tensor: Bf16) -> None:
    if tensor.ndim == 1:
        writer.add_tensor(name, widen(tensor))
        return
    slices = (tensor[row : row + 1024] for row in range(0, len(tensor), 1024))  # Bounds memory.
    packed = np.concatenate([gguf.quantize(widen(rows), Q8_0) for rows in slices])
    writer.add_tensor(name, packed, raw_dtype=Q8_0)


def add_settings(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_name(DEFAULT_MODEL)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["shared_intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])


def add_tokenizer(writer: gguf.GGUFWriter, tokenizer: Json, config: Json) -> None:
    vocabulary = tokenizer["model"]["vocab"]
    types = [gguf.TokenType.NORMAL] * len(vocabulary)
    for token in tokenizer["added_tokens"]:
        # Control tokens are hidden from output, so <tool_call> must not become one.
        hidden = token["special"]
        types[token["id"]] = gguf.TokenType.CONTROL if hidden else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx")  # llama.cpp's name for this tokenizer's splitting rule.
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types(types)
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    head_size = config["hidden_size"] // config["num_attention_heads"]
    # The config says "granitemoehybrid", but there are no experts and no Mamba layers.
    writer = gguf.GGUFWriter(target, "granite")
    add_settings(writer, config)
    add_tokenizer(writer, json.loads((source / "tokenizer.json").read_bytes()), config)
    writer.add_chat_template((source / "chat_template.jinja").read_text("utf-8"))
    for original, weights in read_tensors(source / "model.safetensors"):
        for name, tensor in translate(original, weights, head_size).items():
            add_tensor(writer, name, tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
