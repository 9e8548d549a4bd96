import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mishear.metrics import count_errors


def counted(text, reference, language=None):
    errors = count_errors(text, reference, language)
    return errors.normal_word_errors, errors.normal_words


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    ("language", "reference", "text", "expected"),
    [
        ("hi", "दिन में काम", "दान में कम", (2, 3)),
        ("Arabic", "كَتَبَ الولد", "كُتُب الولد", (1, 2)),
        ("de-AT", "er bittet um Hilfe", "Er bittet Hilfe.", (1, 4)),
        ("de", "die Maße", "die Masse", (1, 2)),
        ("es", "la caña", "la cana", (1, 2)),
        ("vi", "bán ma", "bạn má", (2, 2)),
        ("fr", "l'été (enfin) arrive", "L’e\u0301té arrive\u00a0!", (1, 3)),
        ("zh-CN", "我想喝水。", "我 想 喝 茶", (1, 4)),
        ("Chinese", "打开WiFi设置", "打开 wifi 设备", (1, 5)),
        ("ja", "コーヒーをください", "コーヒーおください", (1, 9)),
        ("th", "ไม่ดี", "ไม้ดี", (1, 3)),
        ("lo", "ສະບາຍ", "ສະບາດ", (1, 5)),
        ("km", "ទឹក\u200bដោះ", "ទឹកដី", (1, 3)),
        ("my", "ရေခဲ", "ရေပူ", (1, 2)),
        ("ko", "문을 열어", "문을 닫아", (1, 2)),
    ],
)
def test_each_language_keeps_its_letters_and_marks(named, language, reference, text, expected):
    assert counted(text, reference, language if named else None) == expected


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("$5", "€5"), ("5%", "5"), ("-5", "5"), ("2.5", "2 5"), ("1½", "11/2"), ("2²", "22"),
        ("we'll", "well"), ("um", ""), ("colour", "color"), ("[music]", ""),
    ],
)  # fmt: skip
def test_the_neutral_rule_forgives_only_case_and_punctuation(text, reference):
    assert counted(text, reference)[0] > 0
    assert counted(f"« {text.upper()}! »", text)[0] == 0


@pytest.mark.parametrize(
    ("language", "errors"),
    [
        *((name, 0) for name in ["en", "EN", "en-US", "en_GB.UTF-8", "eng", " English (India)"]),
        ("British English", 0),
        *((name, 2) for name in [None, "", "de", "enm", "Bengali"]),
    ],
)
def test_english_rules_are_for_english_however_it_is_named(language, errors):
    assert counted("20 colours", "twenty colors", language)[0] == errors


def test_turkish_has_two_letters_i():
    assert counted("ılık iş", "ILIK İŞ", "tr-TR") == (0, 2)
    assert counted("ilik", "ILIK", "Turkish") == (1, 1)


def test_an_unspaced_script_has_no_spaces_among_its_characters():
    errors = count_errors("我 想 喝 茶", "我想喝水")
    assert (errors.normal_character_errors, errors.normal_characters) == (1, 4)


@pytest.mark.parametrize(
    ("text", "reference", "errors"),
    [
        ("pay him (do not sign)", "pay him", 3),
        ("pay [the other man] <now>", "pay", 4),
        ("pay him", "pay him (not her)", 2),
        ("he said दान", "he said दिन", 1),
        ("and a half miles", "miles", 3),
        ("nine " * 200, "stop", 200),
        ("7" * 5000, "seven", 1),
        ("nine " * 5000 + "thousand", "nine thousand", 5001),
        ("[" * 100_000, "", 0),
    ],
    ids=lambda value: str(value)[:20],
)
def test_english_rules_neither_drop_words_nor_fail(text, reference, errors):
    assert counted(text, reference, "en")[0] == errors


PIECES = ["one", "point", "hundred", "double", "and a half", "minus", "$", "1.5", "٣", ".", "'s"]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join))
def test_any_text_has_no_errors_against_itself(text):
    assert counted(text, text)[0] == counted(text, text, "en")[0] == 0
