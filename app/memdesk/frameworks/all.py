"""The built-in formats. Their order settles a tie in detection, and is part of what the index stores."""

from memdesk.formats.registry import Registry
from memdesk.frameworks.agents_sdk.redis_sessions import RedisCopy, RedisSessions
from memdesk.frameworks.claude.memory import AutoMemory
from memdesk.frameworks.claude.transcripts import ClaudeTranscript
from memdesk.frameworks.codex.rollouts import CodexRollout
from memdesk.frameworks.context_files import AnyMarkdown, ContextFiles
from memdesk.frameworks.crystalyse.family import crystalyse_formats
from memdesk.frameworks.deepcrew.file import DeepcrewFile
from memdesk.frameworks.deepcrew.server import DeepcrewRedis
from memdesk.frameworks.deepcrew.table import DeepcrewTable
from memdesk.frameworks.definable.database import DefinableDatabase, DefinableUnsupported
from memdesk.frameworks.definable.files import DefinableFiles
from memdesk.frameworks.hermes.memory import HermesMemory
from memdesk.frameworks.hermes.sessions import HermesSessions
from memdesk.frameworks.langgraph.sqlite import LangGraphSqlite
from memdesk.frameworks.lauren.database import Lauren
from memdesk.frameworks.lauren.short_term import ShortTermMemory
from memdesk.frameworks.mcp_memory.file import McpMemory
from memdesk.frameworks.mem0.chroma import Mem0Chroma
from memdesk.frameworks.mem0.history import Mem0History
from memdesk.frameworks.mem0.qdrant import Mem0Qdrant
from memdesk.frameworks.memdesk_session import SessionWindow
from memdesk.frameworks.openclaw.memory import OpenClawMemory
from memdesk.frameworks.openclaw.sessions import OpenClawSessions
from memdesk.frameworks.postgres import PostgresServer, SharedFile
from memdesk.frameworks.project_memory import MemoryBank, WorkspaceMemory
from memdesk.frameworks.pydantic_deep.note_rows import NotebookDatabase
from memdesk.frameworks.pydantic_deep.notebooks import Notebooks
from memdesk.frameworks.pydantic_deep.sessions import Checkpoint, CliSession
from memdesk.frameworks.sessions_file import SessionsFile

registry = Registry(
    [
        *crystalyse_formats(),
        SessionsFile(),
        DeepcrewFile(),
        DeepcrewTable(),
        DeepcrewRedis(),
        RedisSessions(),
        RedisCopy(),
        DefinableDatabase(),
        DefinableFiles(),
        DefinableUnsupported(),
        Lauren(),
        ShortTermMemory(),
        Notebooks(),
        NotebookDatabase(),
        CliSession(),
        Checkpoint(),
        AutoMemory(),
        ClaudeTranscript(),
        CodexRollout(),
        McpMemory(),
        LangGraphSqlite(),
        PostgresServer(),
        SharedFile(),
        Mem0Qdrant(),
        Mem0Chroma(),
        Mem0History(),
        HermesMemory(),
        HermesSessions(),
        OpenClawMemory(),
        OpenClawSessions(),
        SessionWindow(),
        ContextFiles(),
        MemoryBank(),
        WorkspaceMemory(),
        AnyMarkdown(),
    ]
)
