import sys
from types import SimpleNamespace

import pytest

from tracker.errors import ProtoposeError
from tracker.support import libraries


@pytest.fixture
def bare_windows(monkeypatch):
    monkeypatch.setattr(libraries, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(libraries, "loads", lambda name: name != "msvcp140.dll")


@pytest.mark.parametrize(
    "error",
    [
        ImportError("DLL load failed while importing cv2: The specified module could not be found."),
        OSError("Could not find/load shared object file 'llvmlite.dll'"),
    ],
)
def test_a_missing_runtime_is_named(bare_windows, error):
    with pytest.raises(ProtoposeError, match=r"Visual C\+\+"), libraries.explaining_missing_libraries():
        raise error


def test_other_errors_are_not_blamed_on_it(bare_windows):
    with pytest.raises(FileNotFoundError), libraries.explaining_missing_libraries():
        raise FileNotFoundError("me.npz")


def test_the_doctor_and_the_commands_say_what_to_install(bare_windows, protopose, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    outcome = protopose("doctor")
    assert outcome.code == 1 and outcome.out.startswith("FIX  Libraries") and "vc_redist" in outcome.out
    monkeypatch.setitem(sys.modules, "tracker.sources.camera", None)
    outcome = protopose("cameras")
    assert outcome.code == 1 and "vc_redist" in outcome.err and len(outcome.err.splitlines()) == 1


def test_a_broken_installation_names_the_library(protopose, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    assert "cannot be loaded: import of av" in protopose("doctor").out
