import pytest

from tests.support.heavy import heavy_programs
from tests.support.postgres_server import PostgresServer


@pytest.fixture(scope="session")
def pgvector_server():
    server = PostgresServer(heavy_programs())
    yield server
    server.remove()
