import pytest

from tracker.face import policy
from tracker.face.policy import FitEvidence, Verdict

FITTED, TAUGHT, LOST = Verdict


@pytest.mark.parametrize(
    ("case", "seen", "verdict"),
    [
        ("a good fit needs no teacher", FitEvidence(0.8, 0.95, 9), FITTED),
        ("nor does a cut matter to one", FitEvidence(0.8, 0.95, 0, cut=True), FITTED),
        ("a cut to someone else", FitEvidence(0.6, 0.95, 1, cut=True, apart=1), LOST),
        ("half covered, and the teacher gives up", FitEvidence(0.6, 0.95, 1), FITTED),
        ("the same after a leap", FitEvidence(0.6, 0.95, 9), LOST),
        ("weak, with no face", FitEvidence(0.45, 0.95, 1), LOST),
        ("weak, but the teacher agrees", FitEvidence(0.45, 0.95, 1, apart=3), FITTED),
        ("weak for a long time, in the dark", FitEvidence(0.3, 0.35, 1, apart=3), FITTED),
        ("the teacher finds a face behind a hand", FitEvidence(0.3, 0.95, 1, apart=3), LOST),
        ("weak, and half out of the picture", FitEvidence(0.5, 0.9, 1, in_view=0.5, apart=3), LOST),
        ("they disagree from the front", FitEvidence(0.5, 0.9, 1, apart=20, taught_turn=10), LOST),
        ("they disagree about a steady fit", FitEvidence(0.5, 0.55, 1, apart=14, taught_turn=15), FITTED),
        ("they disagree in profile", FitEvidence(0.3, 0.5, 1, apart=20, taught_turn=70), TAUGHT),
        ("the teacher leaps", FitEvidence(0.3, 0.9, 1, apart=40, taught_leap=40, taught_turn=70), LOST),
    ],
)
def test_verdicts(case, seen, verdict):
    assert policy.judge(seen) is verdict, case


@pytest.mark.parametrize(
    ("case", "score", "last_score", "leap", "speed", "doubtful"),
    [
        ("a good fit that stops short", 0.9, 0.9, 8, 1, False),
        ("a glance, in which a wrong fit can score well", 0.9, 0.9, 1, 8, True),
        ("a middling fit, as before", 0.6, 0.65, 1, 1, False),
        ("the same, far from the prediction", 0.6, 0.65, 8, 1, True),
        ("a sudden fall", 0.6, 0.95, 0, 0, True),
        ("a weak fit", 0.4, 0.4, 0, 0, True),
    ],
)
def test_doubt(case, score, last_score, leap, speed, doubtful):
    assert policy.is_doubtful(score, last_score, leap, speed) is doubtful, case


@pytest.mark.parametrize(
    ("case", "novelty", "since_asked", "fruitless", "known_for", "asks"),
    [
        ("a new face is asked about at once", 0, 0.03, False, 0.2, True),
        ("a known one is left alone", 0.9, 0.5, False, 10, False),
        ("until an audit", 0, 1.1, False, 10, True),
        ("which grow rarer", 0, 3, False, 600, False),
        ("but never end", 0, 4.1, False, 1e6, True),
        ("what is new is asked about on every frame", 1.1, 0.03, False, 600, True),
        ("unless asking does not help", 1.1, 0.03, True, 600, False),
    ],
)
def test_asking(case, novelty, since_asked, fruitless, known_for, asks):
    assert policy.wants_label(novelty, since_asked, fruitless, known_for) is asks, case
