"""A file stands where a folder should be, as even root cannot write there."""

import os
import shutil
import subprocess
import sys

import pytest

from tracker.support import compiled

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="moves the home and temporary folders")
OUTER = """
from installed.support.compiled import kernel
from installed.inner import number

@kernel
def doubled():
    return 2 * number()

print(doubled(), sum(doubled.stats.cache_hits.values()))
"""
INNER = "from installed.support.compiled import kernel\n\n@kernel\ndef number():\n    return {}\n"


@pytest.fixture
def package(tmp_path):
    (package := tmp_path / "installed").mkdir()
    (package / "support").mkdir()
    shutil.copy(compiled.__file__, package / "support")
    (package / "outer.py").write_text(OUTER)
    (package / "inner.py").write_text(INNER.format(1))
    return package


def run(package):
    """The kernel's answer, and whether it came from a cache."""
    settings = {"HOME": str(package.parent / "home"), "TMPDIR": str(package.parent)}
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
    command = [sys.executable, "-B", "-c", "import installed.outer"]
    done = subprocess.run(command, cwd=package.parent, env=kept | settings, capture_output=True, text=True)
    assert done.stderr == ""
    return tuple(map(int, done.stdout.split()))


def test_with_no_writable_installation_or_home_it_still_compiles_only_once(package):
    (package / "__pycache__").touch()
    (package.parent / "home").touch()
    assert [run(package), run(package)] == [(2, 0), (2, 1)]


def test_a_temporary_folder_that_others_can_write_is_not_used(package):
    (package / "__pycache__").touch()
    (package.parent / "home").touch()
    (shared := package.parent / f"protopose-{os.getuid()}").mkdir()
    shared.chmod(0o777)
    assert run(package) == (2, 0) and not list(shared.iterdir())


def test_an_upgrade_never_runs_the_last_release_s_code(package):
    assert run(package) == (2, 0)
    (package / "inner.py").write_text(INNER.format(5))
    assert run(package) == (10, 0)
