import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mishear import MishearError
from mishear.spec import Spec, parse_spec, to_text


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        ("mute", Spec("mute")),
        ("whisper:tiny.en", Spec("whisper", "tiny.en")),
        (" lowpass : cutoff = 7000 ", Spec("lowpass", None, {"cutoff": "7000"})),
        ("whisper:tiny,beam-size=5", Spec("whisper", "tiny", {"beam_size": "5"})),
        ("waveguard:(mel:bins=40,iterations=8)", Spec("waveguard", "mel:bins=40,iterations=8")),
        ("waveguard:mel:bins=40", Spec("waveguard", "mel:bins=40")),
        (r"folder:C:\clips (old)", Spec("folder", r"C:\clips (old)")),
        ("folder:(new) clips (2)", Spec("folder", "(new) clips (2)")),
        ("folder:/data/lang=en", Spec("folder", "/data/lang=en")),
    ],
)
def test_parsing(text, spec):
    assert parse_spec(text) == spec


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "starts with no name"),
        (":eps=1", "starts with no name"),
        ("mute,eps=1", "write name:key=value"),
        ("mute:", "a parameter has no value"),
        ("mute:eps=", "eps has no value"),
        ("mute:eps=1,eps=2", "eps is given twice"),
        ("mute:eps=1,2", "write '2' as key=value"),
        ("waveguard:(mel", "do not pair up"),
        ("waveguard:)mel(", "do not pair up"),
    ],
)
def test_a_bad_spec_names_its_fault(text, cause):
    with pytest.raises(MishearError, match=cause):
        parse_spec(text)


def test_numbers_are_written_one_way():
    values = 7000.0, np.float64(0.005), True, None, 1e-5
    assert to_text(values) == "(7000,0.005,true,none,1e-05)"


VALUES = st.recursive(
    st.text("a1 ,=:+/", max_size=4),
    lambda inner: inner.map("({})".format) | st.tuples(inner, inner).map("".join),
    max_leaves=4,
)


@settings(derandomize=True, database=None, deadline=None)
@given(VALUES, VALUES)
def test_what_is_written_reads_back(bare, value):
    text = f"x:{to_text(bare)},key={to_text(value)}"
    assert parse_spec(text) == Spec("x", bare, {"key": value})
