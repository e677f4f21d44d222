import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from memdesk import Library
from memdesk.__main__ import main

from .lab import Lab


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "home").mkdir()
    for name in [name for name in os.environ if name.startswith(("XDG_", "MEMDESK_", "CLAUDE_", "CODEX_", "MEMORY_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("MEMDESK_HOME", str(tmp_path / "memdesk"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    return folder


@pytest.fixture
def lab(home):
    return Lab(home / "lab")


@pytest.fixture
def library(lab):
    with Library() as opened:
        opened.add(lab.folder)
        yield opened


@pytest.fixture
def program():
    return str(Path(sys.executable).with_name("memdesk"))


@pytest.fixture
def installed_plugin(monkeypatch):
    """For the processes that the test starts."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("plugin")), prepend=os.pathsep)


class Commands:
    """Runs the program's entry point in this process, which saves half a second a command."""

    def __init__(self, monkeypatch, capsys):
        self._monkeypatch, self._capsys = monkeypatch, capsys

    def __call__(self, *arguments, status=0):
        self._monkeypatch.setattr(sys, "argv", ["memdesk", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = self._capsys.readouterr()
        assert (ended.value.code or 0) == status, printed.err
        return printed

    def json(self, *arguments):
        def refuse(constant):
            pytest.fail(f"{constant} is not strict JSON")

        return [json.loads(line, parse_constant=refuse) for line in self(*arguments, "--json").out.splitlines()]

    def one(self, *arguments):
        (value,) = self.json(*arguments)
        return value

    def id_of(self, query):
        return self.one("search", query)["id"]


@pytest.fixture
def memdesk(lab, monkeypatch, capsys):
    commands = Commands(monkeypatch, capsys)
    commands("add", lab.folder)
    return commands


@pytest.fixture
def endpoint():
    """The URL of an OpenAI-compatible server on loopback, whose every answer is a list of one fact."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            choice = {"message": {"content": '["Said the model"]'}, "finish_reason": "stop"}
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


@pytest.fixture
def redis_url(tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("needs: sudo apt install redis-server")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        assert any("ready to accept" in line.lower() for line in server.stdout)
        yield f"redis://127.0.0.1:{port}/0"
        server.terminate()


def _field(number, value):
    """One field of a protocol buffer: a number below 128, text or bytes."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    data = value.encode() if isinstance(value, str) else value
    length = [len(data)] if len(data) < 128 else [len(data) % 128 + 128, len(data) // 128]
    return bytes([number << 3 | 2, *length]) + data


@pytest.fixture
def model(tmp_path):
    """A folder with an ONNX model that knows one thing: oven, furnace, kiln and anneal mean the same."""
    (folder := tmp_path / "model").mkdir()
    words = {"[UNK]": 0, "oven": 1, "furnace": 2, "kiln": 3, "anneal": 4}
    pieces = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": None,
        "decoder": None,
        "model": {"type": "WordPiece", "vocab": words, **pieces},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))

    def tensor(name, element_type):
        return _field(1, name) + _field(2, _field(1, _field(1, element_type)))

    floats, integers = 1, 7
    vectors = struct.pack("<10f", 0, 0, *[1, 0] * 4)
    table = _field(1, 5) + _field(1, 2) + _field(2, floats) + _field(8, "table") + _field(9, vectors)
    look_up = _field(1, "table") + _field(1, "input_ids") + _field(2, "vectors") + _field(4, "Gather")
    graph = _field(1, look_up) + _field(2, "words") + _field(5, table)
    graph += _field(11, tensor("input_ids", integers)) + _field(12, tensor("vectors", floats))
    (folder / "model.onnx").write_bytes(_field(1, 8) + _field(7, graph) + _field(8, _field(2, 13)))
    return folder
