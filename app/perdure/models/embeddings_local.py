"""A small embedding model that runs in this process, downloaded once from the hub."""

import asyncio
import threading
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

from perdure.core.agent import ModelPolicy
from perdure.core.errors import ConfigError, ModelError
from perdure.core.extras import install_command

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = "onnx/model_quantized.onnx"
MAX_TOKENS = 256  # As many as it was trained on.

_loading = threading.Lock()


class LocalEmbedder:
    name = f"local/{REPOSITORY}"
    only_language: str | None = "english"
    least_related = 0.2

    def __init__(self) -> None:
        if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
            raise ConfigError(f"A local embedding_model needs more: {install_command('local')}")

    async def embed(
        self, texts: Sequence[str], *, query: bool
    ) -> tuple[list[Sequence[float]], int]:
        # One at a time: in a batch, a quantized model's vector depends on the other texts.
        done = [await asyncio.to_thread(_embed, text) for text in texts]
        return [vector for vector, _ in done], sum(tokens for _, tokens in done)

    async def cost_usd(self, tokens: int) -> float | None:
        return 0

    async def objections(self, policy: ModelPolicy) -> list[str]:
        return []


def _embed(text: str) -> tuple[Sequence[float], int]:
    import numpy as np

    with _loading:
        tokenizer, session = _load()
    ids = np.array([tokenizer.encode(text).ids], np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
    return session.run(None, inputs)[0][0].mean(axis=0).tolist(), ids.size


@cache
def _load() -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(_file("tokenizer.json"))
    tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The other cores are the server's.
    return tokenizer.compile(), onnxruntime.InferenceSession(_file(WEIGHTS), options)


def _file(name: str) -> str:
    """One that is cached needs no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(REPOSITORY, name), str):
        return cached
    try:
        return hf_hub_download(REPOSITORY, name)
    except Exception as error:
        cause = type(error).__name__
        raise ModelError(f"Cannot download the embedding model {REPOSITORY}: {cause}.") from error
