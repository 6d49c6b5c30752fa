import zipfile

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from tracker import ProtoposeError
from tracker.support import archive
from tracker.support.threads import one_thread


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "kept"
    path.write_text("old")
    with pytest.raises(ProtoposeError, match="No space"), archive.replacing(path) as file:
        file.write(b"new")
        raise OSError(28, "No space left on device")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("kept", "old")]


def test_an_archive_over_the_limit_is_refused_unread(tmp_path, monkeypatch):
    archive.write_archive(tmp_path / "big.npz", "model", 1, {"zeros": np.zeros(2**18)})
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(ProtoposeError, match="limit of 1 MB"):
        archive.read_archive(tmp_path / "big.npz", "model", 1)


def test_a_header_that_claims_terabytes_is_damage(tmp_path):
    with zipfile.ZipFile(tmp_path / "liar.npz", "w") as file, file.open("protopose.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "<f8", "fortran_order": False, "shape": (2**40,)}
        )
    with pytest.raises(ProtoposeError, match="damaged"):
        archive.read_archive(tmp_path / "liar.npz", "model", 1)


def test_the_callers_thread_pools_are_given_back():
    def sizes():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    before = sizes()
    with one_thread():
        with one_thread():
            pass
        assert min(sizes()) == 1
    assert sizes() == before
