"""The frameworks' own classes, imported around the parts of their packages that do not load offline."""

import asyncio
import importlib
import importlib.util
import math
import sqlite3
import sys
import types
import warnings
from array import array
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

run = asyncio.run
SCREENING = [
    {"role": "user", "content": "Relax BaZrS₃ and LiCoO2"},
    {"type": "function_call", "call_id": "c1", "name": "relax", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "c1", "output": "converged in 41 steps"},
    {"role": "assistant", "content": "Both are stable"},
]
BOOKING = {"role": "user", "content": "Book the beamline"}


def load(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return importlib.import_module(name)


def _without_init(package):
    """Make a package's modules importable without running its __init__."""
    if package not in sys.modules:
        bare = sys.modules.setdefault(package, types.ModuleType(package))
        parent, _, name = package.rpartition(".")
        search = load(parent).__path__ if parent else None
        bare.__path__ = list(importlib.machinery.PathFinder.find_spec(name, search).submodule_search_locations)


def crystalyse_memory(folder, user="default"):
    return load("crystalyse.memory").CrystaLyseMemory(user_id=user, memory_dir=folder)


def crystalyse_profiles(folder):
    # The wheel lacks crystalyse.workspace, from which this module takes one name for a type hint.
    _without_init("crystalyse.ui")
    sys.modules.setdefault("crystalyse.workspace", types.ModuleType("crystalyse.workspace"))
    sys.modules.setdefault("crystalyse.workspace.workspace_tools", types.SimpleNamespace(QueryAnalysis=object))
    return load("crystalyse.ui.user_preference_memory").UserPreferenceMemory(folder)


def deepcrew_module(name):
    _without_init("deepcrew")  # its __init__ needs litellm
    return load(f"deepcrew.{name}")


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
    session = load("agents").SQLiteSession(name, path, **options)

    async def use():
        await session.add_items(list(add))
        return await session.get_items()

    try:
        return run(use())
    finally:
        session.close()


def advanced_session(path, work, name="chat", branch="main"):
    """Run `work` with a real AdvancedSQLiteSession that is on this branch."""
    kind = load("agents.extensions.memory").AdvancedSQLiteSession
    session = kind(session_id=name, db_path=path, create_tables=True)

    async def use():
        if branch != "main":
            await session.switch_to_branch(branch)
        return await work(session)

    try:
        return run(use())
    finally:
        session.close()


async def take_turn(session, name, tokens=0):
    """A question, its answer and their usage, as a run leaves them."""
    await session.add_items(
        [{"role": "user", "content": f"ask {name}"}, {"role": "assistant", "content": f"say {name}"}]
    )
    usage = load("agents.usage").Usage(requests=1, total_tokens=tokens)
    await session.store_run_usage(types.SimpleNamespace(context_wrapper=types.SimpleNamespace(usage=usage)))


async def fill_branches(session):
    """Six turns on main, and a branch that shares the first two and has one of its own."""
    for number in range(1, 7):
        await take_turn(session, f"m{number}", number)
    await session.create_branch_from_turn(3, "side")
    await take_turn(session, "s3", 30)


def encrypted(session):
    kind = load("agents.extensions.memory").EncryptedSession
    return kind(session_id=session.session_id, underlying_session=session, encryption_key="a key for tests")


def deepcrew_redis(url, work, **options):
    """Run `work` with a real provider, which lives no longer than its event loop."""

    async def use():
        provider = deepcrew_module("memory.redis_provider").RedisMemoryProvider(url=url, **options)
        try:
            return await work(provider)
        finally:
            await provider.aclose()

    return run(use())


def definable_memory(path):
    memory = load("definable.memory")
    return memory.Memory(
        store=memory.SQLiteStore(str(path)) if str(path).endswith(".db") else memory.FileStore(str(path))
    )


def definable_adds(path, *messages, session="s1", user="ana"):
    """Add messages with the real Definable, and return its entries and the messages that it would give the model."""

    async def use():
        async with definable_memory(path) as memory:
            for message in messages:
                await memory.add(load("definable.model.message").Message(**message), session, user_id=user)
            return await memory.get_entries(session, user), await memory.get_context_messages(session, user)

    return run(use())


def lauren():
    return load("lauren_ai")


def use_one_thread():
    """WORKAROUND: lauren-ai leaves a PRAGMA's cursor to the thread that ran it, and a commit on another can fail."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))


def run_on_one_thread(work):
    async def use():
        use_one_thread()
        return await work

    return run(use())


def lauren_store(name, path, work, prefix=""):
    async def use():
        use_one_thread()
        store = getattr(lauren(), name)(config=lauren().SQLiteStoreConfig(database_path=str(path), table_prefix=prefix))
        try:
            return await work(store)
        finally:
            await store.close()

    return run(use())


def pydantic_deep_run(folder, *calls, history=None, **options):
    """One run of a real agent, whose scripted model makes these tool calls and then answers."""
    deep, messages = load("pydantic_deep"), load("pydantic_ai.messages")
    script = [*(messages.ToolCallPart(name, arguments) for name, arguments in calls), messages.TextPart("Done.")]
    model = load("pydantic_ai.models.function").FunctionModel(lambda *_: messages.ModelResponse(parts=[script.pop(0)]))
    switched_off = ("web_search", "web_fetch", "cost_tracking", "include_subagents", "include_skills")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        agent = deep.create_deep_agent(
            model=model, workspace=deep.LocalWorkspace(str(folder)), **dict.fromkeys(switched_off, False), **options
        )
        return run(agent.run("Go on", deps=deep.DeepAgentDeps(), message_history=history))


def pydantic_messages():
    return load("pydantic_ai.messages").ModelMessagesTypeAdapter


def harness_store(path):
    return load("pydantic_ai_harness.memory").SqliteMemoryStore(database=path)


def pydantic_checkpoints():
    return load("pydantic_deep.features.checkpointing.store")


def embed(texts):
    """Stands in for an embedding model: a vector of how often each letter occurs."""
    return [[text.lower().count(letter) + 0.1 for letter in "abcdefghijklmnopqrstuvwxyz"] for text in texts]


class _WithDistance(sqlite3.Connection):
    """Many builds of Python cannot load sqlite-vec, of which LangGraph needs this one function."""

    def enable_load_extension(self, _):
        pass

    def load_extension(self, _):
        def distance(*packed):
            first, second = (array("f", each) for each in packed)
            return 1 - sum(a * b for a, b in zip(first, second, strict=True)) / math.hypot(*first) / math.hypot(*second)

        self.create_function("vec_distance_cosine", 2, distance)


@contextmanager
def langgraph_store(place, *fields):
    """It keeps vectors of the fields."""
    index = (
        {"index": {"dims": 26, "embed": embed, "fields": list(fields), "text_fields": list(fields)}} if fields else {}
    )
    if "://" in str(place):
        with load("langgraph.store.postgres").PostgresStore.from_conn_string(place, **index) as store:
            yield store
        return
    with closing(
        sqlite3.connect(place, factory=_WithDistance, check_same_thread=False, isolation_level=None)
    ) as opened:
        yield load("langgraph.store.sqlite").SqliteStore(opened, **index)


def fill_langgraph(place, *fields):
    with langgraph_store(place, *fields) as store:
        store.setup()
        store.put(("memories", "ana"), "furnace", {"text": "The furnace reaches 1100 °C", "source": "manual"})
        store.put(("memories", "ana"), "cathode", {"text": "LiCoO2 is the reference"}, ttl=10**7)
        store.put(("profiles",), "ana", {"units": "SI", "digits": 3})


def shared_session(url, name, work):
    """Runs `work` on the Agents SDK's SQLAlchemySession."""

    async def opened():
        kind = load("agents.extensions.memory.sqlalchemy_session").SQLAlchemySession
        session = kind.from_url(name, url=url.replace("postgresql:", "postgresql+asyncpg:"), create_tables=True)
        try:
            return await work(session)
        finally:
            await session.engine.dispose()

    return run(opened())


def redis_session(url, name, work, **options):
    """Runs `work` on the Agents SDK's RedisSession."""

    async def opened():
        session = load("agents.extensions.memory.redis_session").RedisSession.from_url(name, url=url, **options)
        try:
            return await work(session)
        finally:
            await session.close()

    return run(opened())


def fill_redis_sessions(url, **options):
    redis_session(url, "screening", lambda session: session.add_items(SCREENING), **options)
    redis_session(url, "other", lambda session: session.add_items([BOOKING]), **options)


def harness_server(url, work, **options):
    """Runs `work` on the harness's PostgresMemoryStore."""

    async def opened():
        async with load("asyncpg").create_pool(url, min_size=1, max_size=1) as pool:
            return await work(load("pydantic_ai_harness.memory").PostgresMemoryStore(pool, **options))

    return run(opened())


def fill_notebooks(url, **options):
    async def write(store):
        notes = {
            "main/MEMORY.md": "# Site\n\n- The crevasse field starts at stake 9\n- Radio checks are at noon\n",
            "main/drills.md": "- The hot-water drill needs 40 l of fuel\n",
            "ana/main/MEMORY.md": "- Ana logs depths in metres\n",
        }
        for path, text in notes.items():
            await store.write(path, text, expected_version=None)

    harness_server(url, write, **options)


def fill_lab_database(url):
    shared_session(url, "screening", lambda session: session.add_items(SCREENING))
    shared_session(url, "other", lambda session: session.add_items([BOOKING]))
    fill_langgraph(url)
