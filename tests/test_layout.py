"""The rules of the package's layout that import-linter cannot hold."""

import re
import tomllib
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp
import pytest

import memdesk
from memdesk.frameworks.all import registry

PACKAGE = Path(memdesk.__file__).parent
MAY_NAME_A_FRAMEWORK = ("frameworks", "agents", "demo", "hook")
# Names in frameworks/ and in the registry that stand for no agent framework.
NO_FRAMEWORKS = {
    *("__init__", "all", "audiences", "context_files", "context", "Your file", "markdown", "Markdown"),
    *("postgres", "postgresql", "PostgreSQL", "memdesk_session", "memdesk-session", "Memdesk tools"),
    *("lookalikes", "shared_files"),
}


def framework_names():
    """A pattern for every framework and its formats, in any case and however their words are joined."""
    names = {path.relative_to(PACKAGE).parts[1].removesuffix(".py") for path in PACKAGE.glob("frameworks/**/*.py")}
    built_in = [each for each in registry.values() if type(each).__module__.startswith("memdesk.")]
    names |= {name for each in built_in for name in (each.name, each.framework)}
    spellings = ["[-_ ]?".join(map(re.escape, re.split("[-_ ]", name))) for name in names - NO_FRAMEWORKS]
    return re.compile("|".join([*spellings, "openai(?!-compatible)"]), re.IGNORECASE)


@pytest.mark.parametrize("text", ['"crystalyse-notes"', "CrystaLyse", "# the Agents SDK", ".deepcrew_mem_", "OpenAI's"])
def test_a_frameworks_name_is_noticed_in_any_spelling(text):
    assert framework_names().search(text)


@pytest.mark.parametrize("text", ["An OpenAI-compatible server", "def mcp(folder):", "Markdown", "PostgreSQL"])
def test_a_protocol_is_no_framework(text):
    assert not framework_names().search(text)


def test_only_the_frameworks_package_names_a_framework():
    names = framework_names()
    found = [
        f"{path.relative_to(PACKAGE)}:{number}: {line.strip()}"
        for path in sorted(PACKAGE.rglob("*.py"))
        if path.relative_to(PACKAGE).parts[0] not in MAY_NAME_A_FRAMEWORK
        for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1)
        if names.search(line)
    ]
    assert not found, "\n".join(found)


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("memdesk", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_every_package_is_listed_for_the_wheel():
    settings = tomllib.loads((PACKAGE.parents[1] / "pyproject.toml").read_text(encoding="utf-8"))
    packages = {".".join(path.parent.relative_to(PACKAGE.parent).parts) for path in PACKAGE.rglob("__init__.py")}
    assert set(settings["tool"]["setuptools"]["packages"]) == packages | {"memdesk.resources"}
