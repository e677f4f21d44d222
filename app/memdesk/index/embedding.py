"""Turning text into a vector with a local ONNX model. Its packages are an optional extra."""

from __future__ import annotations

import hashlib
import json
import os
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memdesk.index.model_folder import POOLINGS, Recipe, recipe_of
from memdesk.model.errors import MemdeskError
from memdesk.model.records import clip
from memdesk.model.values import printable

if TYPE_CHECKING:
    from numpy.typing import NDArray

MODEL = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256
_UNRELATED = (
    "When does the ferry leave?",
    "Knead the dough until it is smooth.",
    "The court adjourned for lack of evidence.",
    "Quarks come in six flavours.",
)
_NEARLY_ZERO = 0.15


def require_extra() -> None:
    if missing := [name for name in ("numpy", "onnxruntime", "tokenizers", "huggingface_hub") if not find_spec(name)]:
        raise MemdeskError(
            f"search by meaning needs {', '.join(missing)}. Install Memdesk again with its extra [meaning]"
        )


def download(folder: Path) -> None:
    """Download the model. Call it only when the user asks: nothing else here uses the network."""
    require_extra()
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        for name in ("tokenizer.json", _WEIGHTS[0]):
            hf_hub_download(MODEL, name, revision=_REVISION, local_dir=folder)
    except Exception as error:  # its client has errors of many kinds
        raise MemdeskError(f"{MODEL} could not be downloaded: {clip(str(error), 200)}") from error


def _tokenizer(path: Path) -> Any:
    """Load the tokenizer, without the padding and the cut at 128 tokens that its file may ask for."""
    from tokenizers import Tokenizer

    settings = json.loads(path.read_text(encoding="utf-8"))
    if not isinstance(settings, dict):
        raise ValueError(f"{path.name} holds no tokenizer")
    return Tokenizer.from_str(json.dumps(settings | {"padding": None, "truncation": None})).compile()


class Embedder:
    def __init__(self, folder: Path) -> None:
        require_extra()
        import onnxruntime

        weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
        if weights is None or not (folder / "tokenizer.json").is_file():
            raise MemdeskError(f"{folder} holds no model: it needs tokenizer.json and model.onnx, or onnx/model.onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = max(1, (os.cpu_count() or 1) // 2)
        options.enable_cpu_mem_arena, options.log_severity_level = False, 4
        onnxruntime.disable_telemetry_events()
        try:
            self._recipe = recipe_of(folder)
            self._tokenizer = _tokenizer(folder / "tokenizer.json")
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self.size = len(self.embed("text"))
        except Exception as error:  # both libraries raise bare exceptions
            raise MemdeskError(f"the model in {folder} cannot be used: {clip(str(error), 200)}") from error
        with weights.open("rb") as file:
            named = hashlib.file_digest(file, "sha256")
        if self._recipe != Recipe():  # the same weights give other vectors
            named.update(repr(tuple(self._recipe)).encode())
        self.name = named.hexdigest()[:16]

    @cached_property
    def unrelated(self) -> float:
        """The cosine of texts that have nothing to do with each other: 0 for MiniLM, but over 0.7 for E5."""
        vectors = [self.embed(text) for text in _UNRELATED[1:]]
        question = self.embed(_UNRELATED[0], is_query=True)
        cosine = sum(float(question @ vector) for vector in vectors) / len(vectors)
        return min(cosine, 0.99) if cosine > _NEARLY_ZERO else 0.0

    def embed(self, text: str, *, is_query: bool = False) -> NDArray[Any]:
        """One text's unit vector. In a batch, a quantised model's answer would depend on the other texts."""
        import numpy

        text = (self._recipe.query_prefix if is_query else self._recipe.text_prefix) + text
        tokens = list(self._tokenizer.encode(printable(text[: _MOST_TOKENS * 8])).ids)
        ids = numpy.array([tokens[:-1][: _MOST_TOKENS - 1] + tokens[-1:]], numpy.int64)
        given = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        output = self._session.run(None, {each.name: given[each.name] for each in self._session.get_inputs()})[0][0]
        vector: NDArray[Any] = POOLINGS[self._recipe.pooling](output) if output.ndim == 2 else output
        vector /= numpy.linalg.norm(vector) or 1
        return vector
