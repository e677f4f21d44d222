"""Each way of installing Memdesk, outside the checkout and on a real X server."""

import json
import os
import pwd
import shutil
import subprocess
import sys
import zipfile
from contextlib import suppress
from importlib.metadata import version
from xml.etree import ElementTree

import psutil
import pytest

from tests.support.helpers import ROOT, wait_until
from tests.support.x11 import correct_a_value, window_named, xdotool


@pytest.fixture(scope="module", params=["wheel", "git URL", "bundle"])
def program(request, tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("installed")
    if request.param == "bundle":
        return shutil.copytree(ROOT / "dist/memdesk", tmp_path / "moved here", symlinks=True) / "memdesk"
    (wheel,) = (ROOT / "dist").glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    install = ["install", "--quiet", "--constraint", ROOT / "packaging/constraints.txt"]
    source = wheel if request.param == "wheel" else f"git+{ROOT.as_uri()}"
    # pip alone gets the real home, for its settings and its cache.
    subprocess.run(
        [tmp_path / "venv/bin/pip", *install, source],
        check=True,
        env=os.environ | {"HOME": pwd.getpwuid(os.getuid()).pw_dir},
    )
    return tmp_path / "venv/bin/memdesk"


def test_the_demo_is_searched_and_edited_and_the_edit_rescued_from_the_simulated_agent(program, display, tmp_path):
    def energy():
        with suppress(ValueError):
            return json.loads(cache.read_text())["LiCoO2"]["properties"]["formation_energy"]

    (scratch := tmp_path / "scratch").mkdir()
    settings = {"env": display | {"TMPDIR": str(scratch)}, "cwd": scratch, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([program, "--demo"], **settings) as running:
        try:
            xdotool(display, "windowfocus", "--sync", window_named(display, "Memdesk demo"))
            (latest,) = wait_until(lambda: list(scratch.glob("*/lab/.deepcrew/memory.json")))
            cache = latest.parents[1] / ".crystalyse/discoveries.json"
            wait_until(lambda: "project:next" in latest.read_text())
            wait_until(
                lambda: xdotool(display, "key", "--delay", "500", "alt+h", "a", "Escape") or "agent" in roles(running)
            )
            wait_until(lambda: "NaVO2" in cache.read_text())
            correct_a_value(display, cache)
            wait_until(lambda: energy() == -2.45)
            wait_until(lambda: energy() == -2.14)
            assert {"reads", "writes", "agent"} <= roles(running)
            xdotool(display, "key", "ctrl+q")
            assert running.wait(30) == 0
        finally:
            running.kill()
        assert "Traceback" not in running.stderr.read()
    assert list(scratch.glob("memdesk*")) == []


def test_a_programs_ram_is_found_after_memdesk_run(program, python, home, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests/hook/programs"))
    code = "import asyncio, deepcrew; asyncio.run(deepcrew.InMemoryProvider().store('k', 'held in RAM'))"
    subprocess.run([program, "run", "--", python, "-c", code], cwd=home, check=True)
    assert "held in RAM" in subprocess.check_output([program, "search", "held"], cwd=home, text=True)


def roles(window):
    with suppress(psutil.Error, IndexError):
        return {worker.cmdline()[-2] for worker in psutil.Process(window.pid).children()}
    return set()


def test_the_documented_steps_install_a_valid_desktop_entry_with_its_program_icon_and_description(home):
    steps = (ROOT / "docs/installing.md").read_text().split("```")[1].removeprefix("sh")
    subprocess.run(["sh", "-ec", f"{steps} ~/.local/bin/memdesk stores"], cwd=ROOT, check=True)
    share = home / ".local/share"
    (entry,) = share.glob("applications/*.desktop")
    subprocess.run(["desktop-file-validate", entry], check=True)
    about = ElementTree.parse(share / f"metainfo/{entry.stem}.metainfo.xml")
    assert (about.findtext("launchable"), about.find("releases/release").get("version")) == (
        entry.name,
        version("memdesk"),
    )
    assert f"Icon={next(share.glob('icons/hicolor/scalable/apps/*.svg')).stem}\n" in entry.read_text()


def test_the_wheel_holds_every_module_and_resource():
    (wheel,) = (ROOT / "dist").glob("*.whl")
    wanted = {f"memdesk/{path.relative_to(ROOT / 'app/memdesk')}" for path in ROOT.glob("app/memdesk/**/*.py")}
    wanted |= {f"memdesk/resources/{path.name}" for path in ROOT.glob("resources/*.*")}
    with zipfile.ZipFile(wheel) as packed:
        assert {name for name in packed.namelist() if name.startswith("memdesk/")} == wanted | {"memdesk/py.typed"}
