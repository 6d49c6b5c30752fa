import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker.batch.finding import find_recordings
from tracker.batch.ledger import Ledger
from tracker.run.options import RunOptions


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def places(*given, skip=None):
    return [each.place.as_posix() for each in find_recordings(list(map(str, given)), skip)]


def tracks(folder, *given):
    with Ledger(folder, RunOptions()) as ledger:
        return [receipt.track for receipt in ledger.receipts(find_recordings(list(map(str, given))))]


def test_a_folder_is_searched_all_the_way_down_and_its_clutter_is_not(tmp_path):
    make(tmp_path, "10.mp4", "9.MOV", "._9.MOV", "9.jpg", "notes.txt", ".trash/old.mp4", "out/overlay.mp4")
    make(tmp_path, "p1/cover.png", "p1/day/a.mkv", "frames/1.png", "frames/2.png", "photo/me.jpg")
    (tmp_path / "p1" / "loop").symlink_to(tmp_path)
    assert places(tmp_path, skip=tmp_path / "out") == ["9.MOV", "10.mp4", "frames", "p1/day/a.mkv", "photo"]


def test_a_folder_of_images_is_one_recording(tmp_path):
    make(tmp_path, "frames/1.png", "frames/2.png")
    assert places(tmp_path / "frames") == ["frames"]


def test_a_recording_is_listed_once_however_it_is_spelled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make(tmp_path, "a/x.mp4", "b/x.mp4")
    assert places("a/x.mp4", tmp_path / "a/x.mp4", "b/../a/x.mp4", "a", ".", "b") == ["a/x.mp4", "b/x.mp4"]


def test_what_was_named_is_listed_even_if_it_is_nothing(tmp_path):
    (tmp_path / "empty").mkdir()
    assert places(tmp_path / "empty", tmp_path / "gone.mp4") == ["empty", "gone.mp4"]


def test_names_mirror_the_folders_and_keep_a_suffix_only_where_they_must(tmp_path):
    make(tmp_path, "in/p1/take.mp4", "in/p2/take.mp4", "in/p2/take.mov")
    assert set(tracks(tmp_path / "out", tmp_path / "in")) == {
        "p1/take.csv",
        "p2/take.mov.csv",
        "p2/take.mp4.csv",
    }


def test_a_later_run_takes_neither_an_earlier_one_s_name_nor_the_user_s_file(tmp_path):
    make(tmp_path, "monday/take.mp4", "tuesday/take.mp4", "out/take-2.csv")
    assert tracks(tmp_path / "out", tmp_path / "monday") == ["take.csv"]
    assert tracks(tmp_path / "out", tmp_path / "tuesday") == ["take-3.csv"]
    assert tracks(tmp_path / "out", tmp_path / "tuesday", tmp_path / "monday") == ["take-3.csv", "take.csv"]


@pytest.mark.skipif(os.name == "nt", reason="needs long names")
@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "p/", "P/"]),
            st.sampled_from(["a", "A", "a-2", "a.mp4", "é", "e\u0301", "é" * 120, "é" * 121]),
            st.sampled_from([".mp4", ".MP4", ".mov"]),
        ).map("".join),
        min_size=1,
        max_size=10,
    )
)
def test_no_two_recordings_share_a_track_on_any_file_system(tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("names")
    make(folder / "in", *names)
    found = tracks(folder / "out", folder / "in")
    assert len({name.replace("e\u0301", "é").lower() for name in found}) == len(
        list(folder.glob("in/**/*.*"))
    )
    assert max(len(Path(name).name.encode()) for name in found) < 255
    assert tracks(folder / "out", folder / "in") == found
