import pytest

from tracker.face import policy
from tracker.face.policy import FitEvidence, Standing, Verdict

FITTED, TAUGHT, LOST = Verdict


@pytest.mark.parametrize(
    ("case", "seen", "verdict"),
    [
        ("a good fit needs no teacher", FitEvidence(0.8, 0.95, 9), FITTED),
        ("nor does a cut matter to one", FitEvidence(0.8, 0.95, 0, cut=True), FITTED),
        ("a cut to someone else", FitEvidence(0.6, 0.95, 1, cut=True, apart=1), LOST),
        ("half covered, and the teacher gives up", FitEvidence(0.6, 0.95, 1), FITTED),
        ("the same in profile, where it could be far off", FitEvidence(0.6, 0.65, 1, turn=70), LOST),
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


@pytest.mark.parametrize(("denials", "verdict"), [(0, FITTED), (3, FITTED), (4, LOST)])
def test_a_good_fit_to_what_the_teacher_keeps_denying_is_dropped(denials, verdict):
    assert policy.judge_sound(FitEvidence(0.95, 0.95, 0, denials=denials)) is verdict


@pytest.mark.parametrize(
    ("case", "seen", "doubtful"),
    [
        ("a good fit that stops short", FitEvidence(0.9, 0.9, 8, speed=1), False),
        ("a glance, in which a wrong fit can score well", FitEvidence(0.9, 0.9, 1, speed=8), True),
        ("a middling fit, as before", FitEvidence(0.6, 0.65, 1), False),
        ("the same, far from the prediction", FitEvidence(0.6, 0.65, 8), True),
        ("the same in profile", FitEvidence(0.6, 0.65, 1, turn=60), True),
        ("the same after a denial", FitEvidence(0.6, 0.65, 1, denials=1), True),
        ("a good fit in profile", FitEvidence(0.8, 0.8, 1, turn=60), False),
        ("a sudden fall", FitEvidence(0.6, 0.95, 0), True),
        ("a weak fit", FitEvidence(0.4, 0.4, 0), True),
    ],
)
def test_doubt(case, seen, doubtful):
    assert policy.is_doubtful(seen) is doubtful, case


@pytest.mark.parametrize(
    ("turn", "covered", "denied", "standing", "confidence"),
    [
        (10, False, False, Standing.CLEAR, 1),
        (10, True, False, Standing.COVERED, 0.7),
        (60, True, False, Standing.IN_PROFILE, 0.5),
        (60, True, True, Standing.UNPROVEN, 0.4),
    ],
)
def test_a_perfect_fit_is_as_sure_as_its_standing_allows(turn, covered, denied, standing, confidence):
    assert policy.standing(turn, covered, denied) is standing
    assert policy.confidence(1, standing) == confidence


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


@pytest.mark.parametrize(
    ("score", "turn", "learned"), [(0.5, 10, True), (0.4, 10, False), (0.5, 55, False), (0.6, 55, True)]
)
def test_a_side_view_is_learned_only_from_a_sound_fit(score, turn, learned):
    assert policy.is_worth_learning(score, turn) is learned
