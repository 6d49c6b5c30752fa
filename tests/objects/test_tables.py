import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker.errors import ProtoposeError
from tracker.objects.tables import read_labels, read_landmarks, write_landmarks

POINTS = np.array([[10.5, 20], [30, 40.25], [-5, 6]])


def saved(folder, text):
    path = folder / "points.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        "version: 1\nn_points:  3\n{\n10.5 20\n30 40.25\n-5 6\n}\n",
        "version: 1\r\nn_points: 3\r\n{\r\n  10,5\t20\r\n\r\n30   40,25\r\n-5 6\r\n}",
        "10.5,20\n30,40.25\n-5,6",
        "\ufeff10.5, 20\r30, 40.25\r-5, 6\r",
        "Landmarks of 12 May 2024\n\nX;Y;\n10,5;20;\n;;\n30;40,25;\n-5;6;\n",
        'x,y\n"10,5","20"\n"30","40,25"\n"-5","6"\n',
        "name,y (px),x (px),weight\nleft eye,20,10.5,1\nright eye,40.25,30,1\nchin,6,-5,\n",
        "1\t10.5\t20\n2\t30\t40.25\n3\t-5\t6\n",
        ",x,y\n0,1.05e1,20.\n1,+30,40.25\n2,\N{MINUS SIGN}5,6\n",
        "# by hand\nsep=;\n#;x;y\n7;10.5;20\n3;30;40.25\n9;-5;6\nEnd of file\n",
    ],
)
def test_landmarks_read_the_same_however_they_are_saved(tmp_path, text):
    assert read_landmarks(saved(tmp_path, text)) == pytest.approx(POINTS - 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "holds no points"),
        ("n_points: 4\n{\n1 2\n3 4\n5 7\n}", "says that it has 4 points, but has 3"),
        ("x,y\n1,2\n3,four\n5,6\n", "line 3: expected a number, but found 'four'"),
        ("x,y\n1,\n3,4\n5,6\n", "line 2: expected a number"),
        ("#DIV/0!,2\n3,4\n5,6\n", "line 1: expected a number"),
        (",2\n3,4\n5,6\n", "line 1: expected a number"),
        ("1.234;20,5\n30;40\n5;6\n", "1.234 is ambiguous"),
        ("1,nan\n3,4\n5,6\n", "line 1: expected a number"),
        ("1,2\n3,4\nnan,nan\n", "line 3: expected a number"),
        ("10,5,20,25\n30,5,40,25\n", "row's 4 numbers"),
        ("x,y\n10,5,20,25\n30,5,40,25\n", "line 2"),
        ("x,y\n10,20\n30,40\n30,5,40\n", "line 4"),
        ("1,234;20\n30;40\n5;6\n", "1,234 is ambiguous"),
        ("1 2\n3 4\n".encode("utf-16"), "not UTF-8"),
        ("1 2\n" * 5001, "over the limit of 5000"),
        (" " * 2**21, "over the limit of 1 MB"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_ambiguous_or_damaged_landmarks_are_named(tmp_path, text, message):
    with pytest.raises(ProtoposeError, match=message):
        read_landmarks(saved(tmp_path, text))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(*[st.floats(-5e3, 5e3)] * 2), min_size=3), st.sampled_from(["a.pts", "a.CSV"]))
def test_written_landmarks_read_back(tmp_path_factory, points, name):
    path = tmp_path_factory.getbasetemp() / name
    write_landmarks(path, np.array(points))
    assert read_landmarks(path) == pytest.approx(np.array(points), abs=6e-4)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.text('12.,; \t\n\n"{}#xye-', max_size=40))
def test_any_text_gives_numbers_or_a_plain_error(tmp_path_factory, text):
    path = saved(tmp_path_factory.getbasetemp(), text)
    for read in (read_landmarks, lambda path: [[*row.values()] for row in read_labels(path).values()]):
        try:
            assert np.isfinite(read(path)).all()
        except ProtoposeError as error:
            assert str(path) in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "name,smile,age\nbig grin,0.5,30\n7,-1,4\n",
        "My labels\r\n\r\nname;smile;age\r\nbig grin;0,5;30\r\n;;\r\n7;-1;4\r\n",
        "smile,Name,note,age\n0.5,big grin,checked,30\n-1,7,,4\n",
        ",smile,age\nbig grin,0.5,30\n7,-1,4\n",
    ],
)
def test_labels_read_the_same_however_they_are_saved(tmp_path, text):
    expected = {"big grin": {"smile": 0.5, "age": 30}, "7": {"smile": -1, "age": 4}}
    assert read_labels(saved(tmp_path, text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,1\nb,2\n", "needs a header"),
        ("name,smile\na,1\na,2\n", "'a' twice"),
        ("name,smile\na,1\nb,\n", "line 3"),
    ],
)
def test_unfit_labels_are_named(tmp_path, text, message):
    with pytest.raises(ProtoposeError, match=message):
        read_labels(saved(tmp_path, text))
