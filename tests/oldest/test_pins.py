"""Memdesk installs from wheels on each platform that we name. uv works that out without being there."""

import os
import pwd
import re
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.support.helpers import ROOT

PINS = ROOT / "packaging/constraints.txt"
# Each as uv names it, with the version of macOS, and of Python.
PLATFORMS = [
    ("x86_64-pc-windows-msvc", "", "3.11"),
    ("x86_64-pc-windows-msvc", "", "3.14"),
    ("x86_64-manylinux_2_28", "", "3.11"),
    ("x86_64-manylinux_2_28", "", "3.14"),
    ("aarch64-manylinux_2_39", "", "3.12"),
    ("x86_64-apple-darwin", "13.0", "3.11"),
    ("x86_64-apple-darwin", "13.0", "3.14"),
    ("aarch64-apple-darwin", "13.0", "3.13"),
    ("aarch64-apple-darwin", "14.0", "3.14"),  # onnxruntime has no wheel for Python 3.14 on macOS 13
]


def resolved(platform, macos, python, *options):
    """The version of each package, or uv's reason why there is none."""
    command = [Path(sys.executable).with_name("uv"), "pip", "compile", "--quiet", "--no-header", "--no-annotate"]
    command += ["--python-platform", platform, "--python-version", python, "--all-extras", "--constraint", PINS]
    # uv gets the real home, for its settings and its cache.
    settings = os.environ | {"HOME": pwd.getpwuid(os.getuid()).pw_dir, "MACOSX_DEPLOYMENT_TARGET": macos}
    done = subprocess.run(
        [*command, *options, "pyproject.toml"], cwd=ROOT, env=settings, capture_output=True, text=True
    )
    return done.stderr if done.returncode else dict(line.split("==") for line in done.stdout.split())


@pytest.mark.parametrize("platform", PLATFORMS, ids=lambda each: "-".join(filter(None, each)))
def test_every_package_is_pinned_to_a_version_with_a_wheel(platform):
    for options in (["--offline"], []):  # uv's cache is much quicker than the registry, if it has all that is needed
        from_wheels = resolved(*platform, *options, "--only-binary", ":all:")
        # pip takes a newer release even if it must compile it, so allowing that must change nothing.
        as_pip_chooses = isinstance(from_wheels, dict) and resolved(*platform, "--offline")
        if as_pip_chooses == from_wheels:
            break
    assert isinstance(from_wheels, dict), from_wheels
    assert as_pip_chooses == from_wheels
    pinned = re.findall(r"^([\w.-]+)[=<]=", PINS.read_text(encoding="utf-8"), re.MULTILINE)
    assert from_wheels.keys() - set(map(canonicalize_name, pinned)) == set()


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="some of the minimums have no wheel for a later Python")
def test_each_dependency_is_installed_at_its_stated_minimum():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needed = map(Requirement, project["dependencies"] + project["optional-dependencies"]["meaning"])
    stated = {
        each.name: next(Version(bound.version) for bound in each.specifier if bound.operator == ">=")
        for each in needed
        if not each.marker or each.marker.evaluate()
    }
    assert {name: Version(version(name)) for name in stated} == stated
