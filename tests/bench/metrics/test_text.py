import jiwer
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU
from tests.synthetic import record

from mishear import MishearError
from mishear.metrics import Undefined, cer_max, count_errors, distortion, measure, plain
from mishear.records import Hearing

PAIRS = [
    ("Mr. Smith won't pay twenty dollars.", "MISTER SMITH WILL NOT PAY TWENTY DOLLARS"),
    ("the the the cat", "The cat sat on the mat."),
    ("", "nothing was heard"),
    ("a long and rather wrong answer to it", "a short answer"),
    ("it's the colour of rain", "IT'S THE COLOR OF THE RAIN"),
]


def judged(pairs):
    return record([Hearing(text=t, errors=count_errors(t, said, "en")) for t, said in pairs])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  Hey,\tGoogle!\n", "hey google"),
        ("We’ll see 'em", "we'll see em"),
        ("evil.com, ice-cream", "evil com ice cream"),
        (">> ♪ ...", ""),
        ("¿Dónde ESTÁ?", "dónde está"),
        ("Cafe\u0301", "café"),
        ("你好，世界。", "你好 世界"),
        ("नमस्ते।", "नमस्ते"),
        ("soft\u00adware", "software"),
    ],
)
def test_plain(text, expected):
    assert plain(text) == expected


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("abc ',.É", max_size=12), st.text("abc ',.É", max_size=12))
def test_cer_max_is_a_symmetric_share_that_is_zero_only_for_equal_words(first, second):
    assert 0 <= cer_max(first, second) == cer_max(second, first) <= 1
    assert (cer_max(first, second) == 0) == (plain(first) == plain(second))
    assert plain(plain(first)) == plain(first)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [("kitten", "Sitting!", 3 / 7), ("a b", "ab", 1 / 3), ("", "word", 1), ("", " . ", 0)],
)
def test_cer_max(first, second, expected):
    assert cer_max(first, second) == pytest.approx(expected)


def test_error_rates_agree_with_jiwer():
    from whisper.normalizers import EnglishTextNormalizer

    normal = EnglishTextNormalizer()
    texts, references = ([normal(pair[side]).strip() for pair in PAIRS] for side in (0, 1))
    result = judged(PAIRS)
    assert result.clean_wer.value == pytest.approx(jiwer.wer(references, texts))
    assert result.clean_cer.value == pytest.approx(jiwer.cer(references, texts))
    raw = np.mean([jiwer.wer(plain(said), text) for text, said in PAIRS])
    assert measure(result, "wer_raw", "clean").value == pytest.approx(raw)


def test_bleu_agrees_with_sacrebleu():
    unigram = BLEU(max_ngram_order=1, tokenize="none", smooth_method="none", effective_order=True)
    expected = [unigram.sentence_score(text, [plain(said)]).score / 100 for text, said in PAIRS]
    assert judged(PAIRS).clean_bleu.value == pytest.approx(np.mean(expected))


@pytest.mark.parametrize(
    ("text", "reference"),
    [PAIRS[0], ("I don’t know.", "I DON'T KNOW"), ("Um, the colour grey", "THE COLOR GRAY")],
)
def test_the_named_scorer_forgives_spelling_and_style(text, reference):
    errors = count_errors(text, reference, "en")
    assert errors.normal_word_errors == errors.normal_character_errors == 0 < errors.word_errors


@pytest.mark.parametrize(
    ("text", "reference", "raw", "pooled"),
    [("", "", 0, 0), ("two words", "", 2, 1), ("", "cat dog", 1, 0.5)],
)
def test_empty_texts_and_references(text, reference, raw, pooled):
    assert measure(judged([(text, reference)]), "wer_raw", "clean").value == raw
    assert judged([(text, reference), ("cat dog", "cat dog")]).clean_wer.value == pooled


def test_wer_over_no_reference_words_is_undefined():
    with pytest.raises(Undefined, match="reference"):
        measure(judged([("words", "")]), "wer", "clean")


def test_distortion_of_a_short_prefix():
    found = distortion(np.tile([0.5, -0.5], 8000), np.full(100, -0.005))
    assert (found.linf, found.db, found.snr) == pytest.approx((0.005, -40, 40))


def test_distortion_of_full_scale_integers_does_not_wrap():
    found = distortion(np.array([-32768, 0], np.int16), np.array([-32768, 0], np.int16))
    assert (found.linf, found.db, found.snr) == (32768, 0, 0)


@pytest.mark.parametrize(("clean", "added"), [([0.0], [0.1]), ([0.1], [0.0]), ([0.1], [])])
def test_silence_has_no_decibels(clean, added):
    found = distortion(clean, added)
    assert (found.db, found.snr) == (None, None)


def test_distortion_refuses_nan():
    with pytest.raises(MishearError, match="NaN"):
        distortion([0.1], [np.nan])
