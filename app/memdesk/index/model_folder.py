"""How a model's folder says that it is to be used, in the files of Sentence Transformers."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

# From one vector a token to one vector. Only a vector's direction counts, so two of them come to the mean.
POOLINGS: dict[str, Callable[[Any], Any]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len": lambda tokens: tokens.mean(axis=0),
    "cls": lambda tokens: tokens[0].copy(),
    "max": lambda tokens: tokens.max(axis=0),
    "lasttoken": lambda tokens: tokens[-1].copy(),
    "weightedmean": lambda tokens: tokens[::-1].cumsum(axis=0).sum(axis=0),
}


class Recipe(NamedTuple):
    pooling: str = "mean"
    query_prefix: str = ""
    text_prefix: str = ""


def recipe_of(folder: Path) -> Recipe:
    """Raises ValueError for a folder that asks for something else, which would give wrong vectors."""
    modules = _read(folder / "modules.json", [{"type": "Pooling", "path": "1_Pooling"}])
    kinds = {module["type"].rpartition(".")[2]: module["path"] for module in modules}
    if others := kinds.keys() - {"Transformer", "Pooling", "Normalize"}:
        raise ValueError(f"modules.json names the module {min(others)}, which Memdesk cannot run")
    prompts = _read(folder / "config_sentence_transformers.json", {}).get("prompts") or {}
    text_prefix = next(filter(None, map(prompts.get, ("document", "passage", "corpus"))), "")
    pooling = _pooling(_read(folder / kinds.get("Pooling", "1_Pooling") / "config.json", {}))
    return Recipe(pooling, prompts.get("query") or "", text_prefix)


def _pooling(settings: dict[str, Any]) -> str:
    chosen = [
        name.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token")
        for name, is_on in settings.items()
        if name.startswith("pooling_mode_") and is_on
    ] or [settings.get("pooling_mode", "mean")]
    if len(chosen) > 1 or chosen[0] not in list(POOLINGS):
        raise ValueError(f"it asks for the pooling {' and '.join(map(str, chosen))}, which Memdesk cannot do")
    return str(chosen[0])


def _read(path: Path, default: Any) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else default
