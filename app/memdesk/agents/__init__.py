"""Stores for an agent to import in place of its framework's own. They use the same files, and need no Memdesk running.

The names exported here are public.
"""

from memdesk.agents.discovery_cache import DiscoveryCache
from memdesk.agents.file_provider import FileMemoryProvider

__all__ = ["DiscoveryCache", "FileMemoryProvider"]
