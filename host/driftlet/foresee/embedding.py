"""Meanings as unit vectors, from a sentence-embedding model in ONNX form."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from driftlet.errors import DriftletError
from driftlet.foresee.extra import need

MODEL = "Xenova/all-MiniLM-L6-v2"
_NETWORKS = ("onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 96
_BATCH_TOKENS = 1024


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:160]


def _find(model: str, names: Sequence[str]) -> str:
    """A file of the model. One that was downloaded before needs no network."""
    if Path(model).is_dir():
        if found := next((path for name in names if (path := Path(model) / name).is_file()), None):
            return str(found)
        raise DriftletError(f"{model} has no {' or '.join(names)}; give the folder of a model in ONNX form.")
    hub = need("huggingface_hub")
    with contextlib.suppress(OSError, ValueError):
        return hub.hf_hub_download(model, names[0], local_files_only=True)
    try:
        return hub.hf_hub_download(model, names[0])
    except Exception as error:  # the hub's errors and those of its HTTP client have no common base
        raise DriftletError(
            f"{model} is no folder, and its {names[0]} could not be fetched from Hugging Face "
            f"({_first_line(error)}); check the name and the network, or give --embedder FOLDER."
        ) from error


class Embedder:
    """`model` is a folder, or a name on Hugging Face. Each text is run once, and remembered."""

    def __init__(self, model: str = MODEL) -> None:
        runtime, tokenizers = need("onnxruntime"), need("tokenizers")
        runtime.disable_telemetry_events()
        vocabulary, network = _find(model, ["tokenizer.json"]), _find(model, _NETWORKS)
        options = runtime.SessionOptions()
        threads = os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._known: dict[str, np.ndarray] = {}
        self._truncation = tokenizers.Truncation(_MOST_TOKENS)
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(vocabulary).compile()
            self._session = runtime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
            self._width = len(self._run(np.array([self._tokens("a")]))[0])
        except Exception as error:  # both libraries raise plain exceptions
            raise DriftletError(
                f"{model} is no sentence-embedding model ({_first_line(error)}); try {MODEL}."
            ) from error

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids)

    def _run(self, ids: np.ndarray) -> np.ndarray:
        ids = ids.astype(np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {given.name: inputs[given.name] for given in self._session.get_inputs()})[0]
        return unit(states.mean(axis=1) if states.ndim == 3 else states)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """One row for each text. A batch holds texts of one length, so no time goes on padding."""
        by_length = defaultdict(list)
        for text in dict.fromkeys(texts):
            if text not in self._known:
                ids = self._tokens(text)
                by_length[len(ids)].append((text, ids))
        for length, group in by_length.items():
            waiting = iter(group)
            while batch := dict(islice(waiting, _BATCH_TOKENS // max(length, 1))):
                self._known.update(zip(batch, self._run(np.array(list(batch.values()))), strict=True))
        return np.array([self._known[text] for text in texts], np.float32).reshape(len(texts), self._width)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
