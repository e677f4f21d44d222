"""The frameworks whose stores open by a mapping. For each store, `say` writes a text and `heard` reads them all."""

import asyncio
from pathlib import Path


class Agno:
    def __init__(self, path):
        from agno.db.sqlite import SqliteDb

        self._db = SqliteDb(db_file=path)

    def say(self, text):
        from agno.db.schemas.memory import UserMemory

        self._db.upsert_user_memory(UserMemory(memory=text, user_id="ines", topics=["lab"]))

    def heard(self):
        return [each.memory for each in self._db.get_user_memories(user_id="ines")]


def _event(text):
    from google.adk.events import Event
    from google.genai.types import Content, Part

    return Event(author="user", invocation_id="i", content=Content(role="user", parts=[Part(text=text)]))


_WHO = {"app_name": "tern", "user_id": "ines"}


class AdkSessions:
    def __init__(self, path):
        from google.adk.sessions.sqlite_session_service import SqliteSessionService

        self._start(SqliteSessionService(path))

    def _start(self, service):
        self._service, self._run = service, asyncio.new_event_loop().run_until_complete
        self._run(service.create_session(session_id="s1", **_WHO))

    def _session(self):
        return self._run(self._service.get_session(session_id="s1", **_WHO))

    def say(self, text):
        self._run(self._service.append_event(self._session(), _event(text)))

    def heard(self):
        return [event.content.parts[0].text for event in self._session().events]


class AdkDatabase(AdkSessions):
    def __init__(self, path):
        from google.adk.sessions import DatabaseSessionService

        self._start(DatabaseSessionService(f"sqlite+aiosqlite:///{path}"))


class AdkMemory:
    def __init__(self, path):
        from google.adk.memory import SqliteMemoryService

        self._service, self._run = SqliteMemoryService(path), asyncio.new_event_loop().run_until_complete

    def say(self, text):
        self._run(self._service.add_events_to_memory(events=[_event(text)], session_id="s1", **_WHO))

    def heard(self, query="the"):
        found = self._run(self._service.search_memory(query=query, **_WHO))
        return [each.content.parts[0].text for each in found.memories]


class LangChainDatabase:
    def __init__(self, path):
        from langchain_community.chat_message_histories import SQLChatMessageHistory

        self._history = SQLChatMessageHistory("s1", connection=f"sqlite:///{path}")

    def say(self, text):
        self._history.add_user_message(text)

    def heard(self):
        return [message.content for message in self._history.messages]


class LangChainFile(LangChainDatabase):
    def __init__(self, path):
        from langchain_community.chat_message_histories import FileChatMessageHistory

        self._history = FileChatMessageHistory(path)


class LlamaDatabase:
    def __init__(self, path):
        from llama_index.core.memory import Memory

        self._run = asyncio.new_event_loop().run_until_complete
        url = f"sqlite+aiosqlite:///{path}"
        self._memory = Memory.from_defaults("s1", async_database_uri=url, tokenizer_fn=str.split)

    def say(self, text):
        from llama_index.core.llms import ChatMessage

        self._run(self._memory.aput(ChatMessage(role="user", content=text)))

    def heard(self):
        return [message.content for message in self._run(self._memory.aget_all())]


class LlamaFile:
    """It is loaded anew each time, since a live one writes its own copy back."""

    def __init__(self, path):
        self._path = path

    def _store(self):
        from llama_index.core.storage.chat_store import SimpleChatStore

        return SimpleChatStore.from_persist_path(self._path)

    def say(self, text):
        from llama_index.core.llms import ChatMessage

        store = self._store()
        store.add_message("s1", ChatMessage(role="user", content=text))
        # Its own `persist` raises with pydantic 2.14, so the file is written from its messages' own JSON.
        messages = ",".join(message.model_dump_json() for message in store.get_messages("s1"))
        Path(self._path).write_text(f'{{"store":{{"s1":[{messages}]}},"class_name":"SimpleChatStore"}}', "utf-8")

    def heard(self):
        return [message.content for message in self._store().get_messages("s1")]


_OPEN = {}


def store(kind, path):
    if path not in _OPEN:
        _OPEN[path] = globals()[kind](path)
    return _OPEN[path]
