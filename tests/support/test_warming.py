"""A first run, in miniature: two kernels, of which a helper may compile the second."""

import json
import os
import subprocess
import sys

import pytest

from tracker.support.threads import cores

STEPS = """
import json, os, sys
from tracker.support.compiled import inline_kernel, kernel
from tracker.support.first_run import watching_compilation
from tracker.support.warming import warm_up_together

@kernel
def first():
    return 1

@inline_kernel
def half():
    return 1

@kernel
def second():
    return half() + half()

def one():
    first()

def other():
    if os.environ["FAIL"] and "steps" in sys.argv:
        os._exit(1)
    second()

def main():
    shares = []
    with watching_compilation(shares.append):
        warm_up_together(one, other)
    print(json.dumps([second(), sum(second.stats.cache_hits.values()), shares]))
"""


def run(folder, fail=""):
    """The second kernel's answer, whether it came from the cache, and the progress that was reported."""
    (folder / "steps.py").exists() or (folder / "steps.py").write_text(STEPS)
    settings = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), "FAIL": fail}
    command = [sys.executable, "-c", "import steps; steps.main()"]
    done = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
    assert done.stderr == ""
    return json.loads(done.stdout)


@pytest.mark.skipif(cores() < 2, reason="needs a spare core")
def test_a_helper_compiles_its_step_and_progress_is_reported_only_on_the_first_run(tmp_path):
    answer, cached, (*shares, end) = run(tmp_path)
    assert (answer, cached, end) == (2, 1, None)
    assert len(shares) == 3 and 0 == shares[0] < shares[1] < shares[2] == 1
    assert run(tmp_path) == [2, 1, []]


def test_what_a_helper_fails_to_compile_is_compiled_by_its_run(tmp_path):
    answer, cached, shares = run(tmp_path, fail="yes")
    assert (answer, cached, shares[-2:]) == (2, 0, [1, None])
