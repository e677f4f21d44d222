"""The environment of the heavy frameworks."""

from tests.support.heavy import in_heavy_process
from tests.support.postgres_server import query


def test_no_framework_phones_home():
    code = """
from chromadb.config import Settings
from mem0.memory.telemetry import MEM0_TELEMETRY
print(MEM0_TELEMETRY, Settings().anonymized_telemetry)"""
    assert in_heavy_process(code) == "False False"


def test_the_server_has_pgvector(pgvector_server):
    url = pgvector_server.new_database()
    query(url, "CREATE EXTENSION vector")
    assert query(url, "SELECT '[0,3]'::vector <-> '[4,0]'") == [(5.0,)]
