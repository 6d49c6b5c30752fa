"""The rules for names and docstrings, and the imports that users are promised."""

import ast
from collections import defaultdict
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import pytest

import tracker

ROOT = Path(tracker.__file__).parent


def classes():
    for path in sorted(ROOT.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ClassDef):
                yield path.relative_to(ROOT), node


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path, node in classes():
        homes[node.name.lstrip("_")].append(str(path))
    assert len(homes) > 100 and not {name: paths for name, paths in homes.items() if len(paths) > 1}


def test_every_class_has_a_docstring():
    assert not [f"{path}: {node.name}" for path, node in classes() if not ast.get_docstring(node)]


@pytest.mark.parametrize(
    ("name", "module"),
    [("open_source", "sources.opening"), ("Loop", "loop"), ("Profile", "face.profile")],
)
def test_the_short_imports_are_the_long_ones(name, module):
    assert getattr(tracker, name) is getattr(import_module(f"tracker.{module}"), name)


def test_the_version_is_the_installed_one(protopose):
    assert tracker.__version__ == version("protopose")
    assert protopose("--version") == (0, f"protopose {tracker.__version__}\n", "")
