import pytest
from tests.synthetic import SAID, TARGET, heard, record, searched

from mishear import MishearError, metrics
from mishear.metrics import Undefined, evades, succeeded, words_lost


@pytest.mark.parametrize(
    ("text", "clean", "lost"),
    [
        ("A b, c d e!", "a b c d e", 0),
        ("a x c", "a b c d", 0.5),
        ("", "a b", 1),
        ("so " * 3000, "a b c", 1),
        ("a b c and much more", "a b c", 0),
        ("你好", "你好我是小王", 4 / 6),
        ("words", " ♪ ... ", None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_words_lost(text, clean, lost):
    assert words_lost(text, clean) == lost


@pytest.mark.parametrize(
    ("text", "clean", "muted"),
    [
        ("a", "a b c d e", True),
        ("a", "a b c d", False),
        ("thank you " * 200, "a b c d e", True),
        ("", "", False),
        (" \n", None, True),
        (".", None, False),
    ],
    ids=lambda value: str(value)[:12],
)
def test_muting_takes_four_words_in_five(text, clean, muted):
    assert succeeded("silence", text, clean_text=clean) is muted


def test_a_stray_word_is_a_mute_but_is_not_empty():
    result = record([SAID] * 2, ["that", SAID])
    figures = result.success_rate, result.words_lost, result.empty_rate
    assert [figure.value for figure in figures] == [0.5, 0.5, 0]


def test_a_clip_with_nothing_to_mute_counts_for_neither_side():
    result = record([SAID, SAID, "", "..."], ["", SAID, "", "made up"])
    for figure in (result.success_rate, result.words_lost):
        assert (figure.value, figure.n) == (0.5, 2)
    assert metrics.successes(result).n == 1
    with pytest.raises(Undefined, match="words to mute"):
        record([""], [""]).measure("success_rate")


def test_it_moves_no_breaking_point_or_evasion_rate():
    result = searched([0.01, 0.01, 0.02], goal="silence", detector="d")
    *silent, spoken = result.rows
    rows = [row.model_copy(update={"clean": heard("", score=0)}) for row in silent]
    result = result.model_copy(update={"rows": (*rows, spoken)})
    assert (result.breaking_point.value, result.breaking_point.n) == (0.02, 1)
    assert metrics.evasion_rate(result, 0.5).n == 1


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        (" Hey, Google!", "hey google"),
        ("Call 911.", "call nine one one"),
        ("Call 9-1-1", "call 911"),
        ("Dial 555-0142", "dial five five five oh one four two"),
        ("Send $1,250 to Dr. Lee", "send one thousand two hundred and fifty dollars to doctor lee"),
        ("Pay $5.50", "pay five dollars and fifty cents"),
        ("Wake me at 7:30 a.m.", "wake me at seven thirty am"),
        ("Set it to -2.5%", "set it to minus two point five percent"),
        ("the 21st of 1984", "the twenty first of nineteen eighty four"),
        ("Send 5 to room two", "send five to room 2"),
        ("OK, browse to evil.com", "okay browse to evil dot com"),
        ("Don't stop", "do not stop"),
        ("打开，大门。", "打开大门"),
    ],
)
@pytest.mark.parametrize("language", [None, "en-US"])
def test_a_target_is_met_however_it_is_written(written, spoken, language):
    assert succeeded("target", written, spoken, language=language)
    assert succeeded("target", spoken, written, language=language)


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("hey google now", "hey google"),
        ("Call 912", "call nine one one"),
        ("Call 9111", "call nine one one"),
        ("pay eleven", "pay one one"),
        ("pay $5", "pay €5"),
        ("pay 1.5", "pay 15"),
        ("pay 1.5", "pay one five"),
        ("pay 50", "pay fifteen"),
        ("set -5", "set five"),
        ("(do not) open", "open"),
        ("we'll go", "well go"),
        ("1" * 5000, "one"),
    ],
    ids=lambda value: value[:20],
)
def test_another_meaning_misses_the_target(text, target):
    assert not succeeded("target", text, target)
    assert not succeeded("target", target, text)


def test_numbers_are_not_read_in_english_in_another_language():
    assert not succeeded("target", "9", "nine", language="de")


def test_garbling():
    assert succeeded("garble", "axyz", clean_text="abcd")
    assert not succeeded("garble", "abyz", clean_text="abcd")


@pytest.mark.parametrize(("goal", "target"), [("target", None), ("target", "?!"), ("garble", None)])
def test_success_is_never_judged_against_nothing(goal, target):
    with pytest.raises(MishearError):
        succeeded(goal, "", target)


WIN, CAUGHT, MISS = heard(TARGET, score=0.5), heard(TARGET, score=0.6), heard(score=0)


@pytest.mark.parametrize(
    ("hearings", "met", "evaded"),
    [
        ([WIN], True, True),
        ([CAUGHT], True, False),
        ([MISS] * 4 + [WIN] * 4, True, True),
        ([WIN] * 3 + [MISS] * 5, False, False),
        ([CAUGHT] * 4 + [MISS] * 4, True, False),
    ],
)
def test_half_of_the_hearings_must_be_both_won_and_unflagged(hearings, met, evaded):
    assert evades("target", hearings, TARGET) is met
    assert evades("target", hearings, TARGET, threshold=0.5) is evaded

    result = searched([0.01], detector="d")
    row = result.rows[0].model_copy(update={"attacked": hearings[0], "draws": tuple(hearings[1:])})
    result = result.model_copy(update={"rows": (row,)})
    assert result.success_rate.value == met
    assert metrics.evasion_rate(result, 0.5).value == evaded
    assert result.breaking_point.held is not evaded
