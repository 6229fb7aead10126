"""Imports run one way, from the commands down to the IR, and never reach TensorFlow."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

from support.commands import ROOT
from tfdialect.passes.registry import FAMILIES

SOURCES = sorted(
    path for top in ("tfdialect", "passes", "translate", "tools") for path in (ROOT / top).rglob("*.py")
)
BELOW = {
    "ir": set(),
    "translate": {"ir"},
    "analysis": {"ir"},
    "framework": {"ir"},
    "transforms": {"ir", "analysis"},
}
BELOW |= {family: {"ir", "framework", "analysis", "transforms"} for family in FAMILIES}
BELOW["pipelines"] |= set(FAMILIES)
BELOW["tools"] = set(BELOW)


def layer(module):
    _, top, inner = [*module.split("."), "", ""][:3]
    if top == "passes":
        return inner if inner in BELOW else "framework"
    return top if top in ("translate", "tools") else "ir"


def imports(path, for_types_too=True):
    parts = path.relative_to(ROOT).parts[:-1]
    package = ".".join(parts if parts[0] == "tfdialect" else ("tfdialect", *parts))
    tree = ast.parse(path.read_text())
    for guard in (each for each in tree.body if isinstance(each, ast.If) and not for_types_too):
        guard.body = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((package, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((package, f"{base}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: str(path.relative_to(ROOT)))
def test_imports(path):
    is_facade = path == ROOT / "tfdialect/__init__.py"  # It re-exports the API on first use.
    for package, imported in imports(path):
        assert not imported.startswith("tensorflow")
        if imported.startswith("tfdialect") and not is_facade:
            assert layer(imported) in {layer(package), *BELOW[layer(package)]}, imported


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts if parts[0] == "tfdialect" else ("tfdialect", *parts)).removesuffix(".__init__")


def test_no_cycle_between_files():
    modules = {module_name(path): path for path in SOURCES}
    del modules["tfdialect"]

    def needed(name):
        for _, imported in imports(modules[name], for_types_too=False):
            yield imported if imported in modules else imported.rpartition(".")[0]

    TopologicalSorter({name: set(needed(name)) - {name} for name in modules}).prepare()
