"""The frameworks' own classes, imported around the parts of their packages that do not load offline."""

import asyncio
import importlib
import importlib.util
import sys
import types
import warnings

run = asyncio.run


def _load(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return importlib.import_module(name)


def _without_init(package):
    """Make a package's modules importable without running its __init__."""
    if package not in sys.modules:
        bare = sys.modules.setdefault(package, types.ModuleType(package))
        parent, _, name = package.rpartition(".")
        search = _load(parent).__path__ if parent else None
        bare.__path__ = list(importlib.machinery.PathFinder.find_spec(name, search).submodule_search_locations)


def crystalyse_memory(folder, user="default"):
    return _load("crystalyse.memory").CrystaLyseMemory(user_id=user, memory_dir=folder)


def crystalyse_profiles(folder):
    # The wheel lacks crystalyse.workspace, from which this module takes one name for a type hint.
    _without_init("crystalyse.ui")
    sys.modules.setdefault("crystalyse.workspace", types.ModuleType("crystalyse.workspace"))
    sys.modules.setdefault("crystalyse.workspace.workspace_tools", types.SimpleNamespace(QueryAnalysis=object))
    return _load("crystalyse.ui.user_preference_memory").UserPreferenceMemory(folder)


def deepcrew_module(name):
    _without_init("deepcrew")  # its __init__ needs litellm
    return _load(f"deepcrew.{name}")


def deepcrew_file(path):
    return deepcrew_module("memory").FileMemoryProvider(path)


def record_episode(provider, query, response="answer", **options):
    episodic = deepcrew_module("episodic_memory")
    return episodic.EpisodicMemory(provider, **options).record(episodic.Episode(query, response))


def load_episodes(provider, **options):
    return deepcrew_module("episodic_memory").EpisodicMemory(provider, **options).load()


def curate_playbook(provider, tag, *issues):
    feedback = types.SimpleNamespace(score=0.5, issues=list(issues))
    return deepcrew_module("procedural_memory").ProceduralMemory(provider).curate(tag, feedback, [])


def load_playbook(provider, tag):
    return deepcrew_module("procedural_memory").ProceduralMemory(provider).load(tag)


def agents_session(path, name, add=(), **options):
    """Add items to a real SQLiteSession, and return all that it then holds."""
    session = _load("agents").SQLiteSession(name, path, **options)

    async def use():
        await session.add_items(list(add))
        return await session.get_items()

    try:
        return run(use())
    finally:
        session.close()
