import gc
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from tests.support.embedding_server import EmbeddingServer
from tests.support.frameworks import fill_lab_database, fill_notebooks
from tests.support.graphs import fill_threads
from tests.support.helpers import ROOT, SAMPLES
from tests.support.model_server import ModelServer
from tests.support.postgres_server import PostgresServer, postgres_programs
from tests.support.redis_server import RedisServer
from tests.support.runs import PROGRAMS, Agent, python_without_memdesk
from tests.support.x11 import environment

# Set before anything is imported: no test may see this machine's own agent folders, or phone home.
_LEAD_ELSEWHERE = (
    "XDG_",
    "MEMDESK_",
    "CLAUDE_",
    "CODEX_",
    "GEMINI_",
    "MEMORY_FILE_PATH",
    "PG",
    "LANGSMITH_",
    "LANGCHAIN_",
    "MEM0_",
    "HERMES_",
    "OPENCLAW_",
)
_IMPORT_HOME = tempfile.TemporaryDirectory(prefix="memdesk-tests-")
os.environ.update(HOME=_IMPORT_HOME.name, OPENAI_AGENTS_DISABLE_TRACING="1", QT_QPA_PLATFORM="offscreen")
os.environ.update(PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring", DEFINABLE_TELEMETRY="0", DO_NOT_TRACK="1")
for name in [name for name in os.environ if name.startswith(_LEAD_ELSEWHERE)]:
    del os.environ[name]
os.environ.update(MEM0_TELEMETRY="False", ANONYMIZED_TELEMETRY="False")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=200, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Nearly every test in these starts a window or an agent, so they all count as marked `slow`.
_SLOW_FOLDERS = ("benchmarks", "hook", "gui/client", "gui/details", "gui/features", "gui/lists", "gui/start")

# With all the frameworks imported, a full collection takes a quarter of a second. This makes them rare.
gc.set_threshold(20_000)


def pytest_itemcollected(item):
    if any(item.path.is_relative_to(ROOT / "tests" / folder) for folder in _SLOW_FOLDERS):
        item.add_marker("slow")


def pytest_unconfigure():
    _IMPORT_HOME.cleanup()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The user's home folder. Memdesk's own data lies outside it."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("MEMDESK_HOME", str(tmp_path / "memdesk"))
    return folder


@pytest.fixture
def sample(home):
    """Copies a sample into the home folder, or into another."""

    def copy(name, folder=home):
        shutil.copytree(SAMPLES / name, folder, dirs_exist_ok=True)
        return folder

    return copy


@pytest.fixture
def library():
    from memdesk import Library

    with Library() as opened:
        yield opened


@pytest.fixture
def workspace():
    """The same data as `library`, for a test of a lower layer that Library has no method for."""
    from memdesk.workspace.workspace import Workspace

    with closing(Workspace(None)) as opened:
        yield opened


@pytest.fixture
def crystalyse(sample, library):
    """The sample Crystalyse folder, already added."""
    folder = sample("crystalyse") / ".crystalyse"
    library.add(folder)
    return folder


@pytest.fixture
def deepcrew(sample, library):
    folder = sample("deepcrew") / ".deepcrew"
    library.add(folder)
    return folder


@pytest.fixture
def redis_server(tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("needs: sudo apt install redis-server")
    server = RedisServer(tmp_path)
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def postgres_server():
    if not postgres_programs():
        pytest.skip("needs: sudo apt install postgresql")
    server = PostgresServer()
    yield server
    server.remove()


@pytest.fixture(scope="session")
def filled_database(postgres_server):
    fill_lab_database(url := postgres_server.new_database())
    return url


@pytest.fixture
def lab(postgres_server, filled_database):
    """The URL of a database that the Agents SDK and LangGraph have written to."""
    return postgres_server.new_database(like=filled_database)


@pytest.fixture(scope="session")
def database_with_threads(postgres_server):
    fill_threads(url := postgres_server.new_database())
    return url


@pytest.fixture
def threads(postgres_server, database_with_threads):
    """The URL of a database in which LangGraph has saved checkpoints."""
    return postgres_server.new_database(like=database_with_threads)


@pytest.fixture(scope="session")
def database_with_notebooks(postgres_server):
    fill_notebooks(url := postgres_server.new_database())
    return url


@pytest.fixture
def notebooks(postgres_server, database_with_notebooks):
    """The URL of a database in which pydantic-deep's harness keeps notebooks."""
    return postgres_server.new_database(like=database_with_notebooks)


@pytest.fixture
def model_server():
    server = ModelServer()
    yield server
    server.stop()


@pytest.fixture
def embedding_server():
    server = EmbeddingServer()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def model_folder():
    from memdesk import MemdeskError
    from memdesk.index.embedding import download

    folder = Path(sys.prefix, "minilm")
    with FileLock(folder.with_suffix(".lock")), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            if not (folder / "onnx/model_quantized.onnx").exists():
                download(folder)
        except MemdeskError as error:
            pytest.skip(str(error))
    return folder


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs: sudo apt install xvfb xdotool")
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "1600x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield environment(DISPLAY=":" + server.stdout.readline().strip())
        server.terminate()


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    return python_without_memdesk(tmp_path_factory.mktemp("python"))


@pytest.fixture
def agent(python):
    """Starts a program of tests/hook/programs under `memdesk run`."""
    started = []

    def start(name, *arguments):
        started.append(Agent([python, "-W", "ignore", PROGRAMS / f"{name}.py", *arguments]))
        return started[-1]

    yield start
    assert [line for each in started for line in each.end(kill=True)] == []
