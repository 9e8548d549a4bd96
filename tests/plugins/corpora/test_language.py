import pytest

from mishear import MishearError, open_corpus


def languages(source):
    return {id: clip.language for id, clip in open_corpus(source).survey.clips.items()}


@pytest.mark.parametrize("column", ["language", "lang", "Locale"])
def test_a_manifest_names_each_clips_language(tree, column):
    rows = f"path,{column}\na.wav,HI\nb.wav,pt_BR\nc.wav,\n"
    root = tree({"a.wav": None, "b.wav": None, "c.wav": None, "list.csv": rows})
    assert languages(root) == {"a.wav": "hi", "b.wav": "pt", "c.wav": None}
    assert set(languages(f"manifest:{root},language=de-AT").values()) == {"de"}


@pytest.mark.parametrize(
    ("folder", "name", "locale", "expected"),
    [
        ("en", "a.mp3", "zh-CN", "zh"),
        ("new", "common_voice_sv-SE_1.mp3", "", "sv"),
        ("cy", "a.mp3", "", "cy"),
        ("download", "a.mp3", "", None),
    ],
)
def test_common_voice_knows_its_language(tree, folder, name, locale, expected):
    rows = f"path\tsentence\tup_votes\tlocale\n{name}\thi\t2\t{locale}\n"
    root = tree({f"{folder}/validated.tsv": rows, f"{folder}/clips/{name}": None})
    assert languages(root / folder) == {name: expected}


@pytest.mark.parametrize(
    "files",
    [
        {"1-2.trans.txt": "1-2-0 HI\n", "1-2-0.flac": None},
        {"stm/a.stm": "a 1 a 0 1 hi\n", "sph/a.sph": None},
    ],
)
def test_english_corpora_say_so(tree, files):
    assert set(languages(tree(files)).values()) == {"en"}


def test_the_parameter_overrides_and_is_checked():
    assert set(languages("starter").values()) == {"en"}
    assert set(languages("starter:language=fr").values()) == {"fr"}
    with pytest.raises(MishearError, match="such as en"):
        open_corpus("starter:language=French")
