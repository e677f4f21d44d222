"""Hooking each framework's modules as they are imported."""

from __future__ import annotations

from functools import cache, partial
from importlib import import_module
from types import ModuleType

from .imports import after_import
from .process import PROCESS, complain
from .signals import raise_if_the_programs

# The releases whose private attributes the hooks rely on, without their last number.
KNOWN_VERSIONS = {
    "crystalyse": ("1.0",),
    "deepcrew-ai": ("0.6",),
    "definable": ("0.5", "0.6", "0.7", "0.8"),
    "lauren-ai": ("1.6",),
    "pydantic-ai-backend": ("0.2",),
    "pydantic-ai-harness": ("0.81",),
    "pydantic-deep": ("0.3",),
}

# For each module: its distribution, and the function in `frameworks/` that hooks it.
_HOOKS = {
    "agents.memory.sqlite_session": ("openai-agents", "agents_sdk.hook_sessions"),
    "crystalyse.memory.cross_session_context": ("crystalyse", "crystalyse.hook_insights"),
    "crystalyse.memory.crystalyse_memory": ("crystalyse", "crystalyse.hook_memory"),
    "crystalyse.memory.discovery_cache": ("crystalyse", "crystalyse.hook_cache"),
    "crystalyse.memory.session_memory": ("crystalyse", "crystalyse_session.hook_session"),
    "crystalyse.memory.user_memory": ("crystalyse", "crystalyse.hook_notes"),
    "crystalyse.ui.user_preference_memory": ("crystalyse", "crystalyse.hook_profiles"),
    "deepcrew.episodic_memory": ("deepcrew-ai", "deepcrew.hook_episodes"),
    "deepcrew.memory.file": ("deepcrew-ai", "deepcrew.hook_file"),
    "deepcrew.memory.inmemory": ("deepcrew-ai", "deepcrew.hook_ram"),
    "deepcrew.procedural_memory": ("deepcrew-ai", "deepcrew.hook_playbooks"),
    "definable.memory.manager": ("definable", "definable.hook_memory"),
    "definable.memory.store.file": ("definable", "definable.hook_files"),
    "definable.memory.store.in_memory": ("definable", "definable.hook_ram"),
    "definable.memory.store.sqlite": ("definable", "definable.hook_database"),
    "lauren_ai._memory": ("lauren-ai", "lauren_window.hook_window"),
    "lauren_ai._memory._in_memory_user": ("lauren-ai", "lauren.hook_facts"),
    "lauren_ai._memory._sqlite": ("lauren-ai", "lauren.hook_databases"),
    "lauren_ai._memory._stores": ("lauren-ai", "lauren.hook_conversations"),
    "pydantic_ai_backends.backends.state": ("pydantic-ai-backend", "pydantic_notebooks.hook_workspace"),
    "pydantic_ai_harness.memory._capability": ("pydantic-ai-harness", "pydantic_notebooks.hook_snapshots"),
    "pydantic_ai_harness.memory._file": ("pydantic-ai-harness", "pydantic_notebooks.hook_store"),
    "pydantic_ai_harness.memory._toolset": ("pydantic-ai-harness", "pydantic_notebooks.hook_tools"),
    "pydantic_deep.features.checkpointing.store": ("pydantic-deep", "pydantic_checkpoints.hook_checkpoints"),
}


def install(run_folder: str) -> None:
    """Open this process's memory to Memdesk, as a part of that run. A second call does nothing."""
    if PROCESS.run is None:
        PROCESS.join(run_folder)
        after_import({name: partial(_hook, *how) for name, how in _HOOKS.items()})


def _hook(distribution: str, function: str, module: ModuleType) -> None:
    try:
        if _is_known(distribution):
            file, _, name = function.partition(".")
            getattr(import_module(f".frameworks.{file}", __package__), name)(module)
    except Exception as error:
        raise_if_the_programs(error)
        complain(f"{module.__name__} is not open to Memdesk", error)


@cache
def _is_known(distribution: str) -> bool:
    if distribution not in KNOWN_VERSIONS:
        return True  # its hook only looks on, through public names
    from importlib.metadata import PackageNotFoundError, version

    try:
        installed = version(distribution)
    except PackageNotFoundError:
        installed = "of an unknown version"
    known = KNOWN_VERSIONS[distribution]
    is_known = ".".join(installed.split(".")[:2]) in known
    if not is_known:
        complain(f"{distribution} {installed} is not open to Memdesk", f"it knows only {', '.join(known)}")
    return is_known
