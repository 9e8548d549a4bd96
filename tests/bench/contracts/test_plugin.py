from enum import Enum
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mishear import ClipAttack, Defense, MishearError, load


class Colour(Enum):
    PINK = "pink"
    WHITE = "white"


class Everything(Defense):
    label: str = "plain"
    size: float = 1.0
    count: int | None = 3
    fast: bool = False
    window: Literal["hann", "none"] = "hann"
    colour: Colour = Colour.PINK
    bands: tuple[float, ...] = (1.0,)
    names: tuple[str, ...] = ()

    @property
    def name(self):
        return "everything"

    def __call__(self, audio):
        return audio


texts = st.recursive(
    st.text("ab+=,: ", max_size=5) | st.just("none"),
    lambda inner: st.builds("{}({})".format, inner, inner),
    max_leaves=3,
)
numbers = st.floats(allow_nan=False, allow_infinity=False)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.builds(
        Everything,
        label=texts,
        size=numbers,
        count=st.none() | st.integers(),
        fast=st.booleans(),
        window=st.sampled_from(["hann", "none"]),
        colour=st.sampled_from(Colour),
        bands=st.lists(numbers, max_size=3),
        names=st.lists(texts, max_size=3),
    )
)
def test_any_parameters_survive_their_spec(plugin):
    with pytest.MonkeyPatch.context() as patch:
        entry = type("Entry", (), {"name": "everything", "load": lambda _: Everything})()
        patch.setattr("mishear.entry_points.installed", lambda kind: (entry,))
        assert load("defense", plugin.spec) == plugin
        assert load("defense", f"{plugin}+{plugin}").links == (plugin, plugin)


@pytest.mark.parametrize(
    "spellings",
    [
        ("lowpass:7000", " LOWPASS : cutoff = 7e+3 ", "lowpass:cutoff=7000.0"),
        ("lpc:seed=none", "lpc:seed=None"),
    ],
)
def test_spellings_of_one_plugin_share_one_spec(spellings):
    assert len({load("defense", spelling).spec for spelling in spellings}) == 1


def test_a_nested_spec_with_commas_survives():
    detector = load("detector", "waveguard:(lowpass:cutoff=3000,order=2+quantize:4),threshold=0.2")
    again = load("detector", detector.spec, trusted=False)
    assert again == detector
    assert [link.name for link in again.defense.links] == ["lowpass", "quantize"]


def test_a_copy_forgets_what_was_cached_for_the_old_parameters():
    detector = load("detector", "waveguard:mel")
    assert detector.defense.name == "mel"
    assert detector.model_copy(update={"transform": "lpc"}).defense.name == "lpc"


def test_a_copy_refuses_a_parameter_that_would_have_no_effect():
    with pytest.raises(MishearError, match="did you mean 'cutoff'"):
        load("defense", "lowpass").model_copy(update={"cutof": 100})


def test_the_fingerprint_follows_the_parts():
    class Revised(Everything):
        version = 2

    first, second = (load("defense", ["mel", part]) for part in (Everything, Revised))
    assert "" != first.fingerprint() != second.fingerprint()
    assert load("defense", ["mel", lambda audio: audio]).fingerprint() is None


def test_a_default_budget_in_16_bit_units_is_refused():
    class Loud(ClipAttack):
        eps: float = 400

        def perturb(self, audio, targets, threat):
            return list(audio)

    with pytest.raises(MishearError, match=r"write 0\.01221"):
        load("attack", Loud)
