"""Functions that differ have names that differ, and one made twice has one name."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from mishear import load
from mishear.contracts.naming import named_after


def gain(clip, factor, api_key=None):
    return clip * factor


def closure(factor, api_key=None):
    def scaled(clip):
        return gain(clip, factor, api_key)

    return scaled


@dataclass(slots=True)
class Gain:
    factor: object
    token: object = None

    def __call__(self, clip):
        return clip * self.factor

    def apply(self, clip):
        return clip * self.factor


def module(factor, _=None):
    layer = torch.nn.PReLU(init=factor)
    layer.itself = [layer]
    return layer


MAKERS = {
    "closure": closure,
    "partial": lambda factor, key=None: partial(gain, factor=factor, api_key=key),
    "default": lambda factor, key=None: lambda clip, factor=factor, key=key: clip * factor,
    "object": Gain,
    "method": lambda *held: Gain(*held).apply,
    "nested": lambda factor, key=None: closure({"gain": [Gain(factor)], "password": key}),
    "array": lambda factor, key=None: closure(np.full(3, factor), key),
    "sparse": lambda factor, key=None: closure(csr_array([[factor]]), key),
    "text": lambda factor, key=None: closure(str(factor), key),
    "module": module,
}


def name(function):
    return load("defense", function).spec


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_a_name_follows_the_settings_and_not_a_secret(make):
    first, again = make(0.5, "hunter2"), make(0.5, "hunter3")
    assert name(first) == name(again) != name(make(0.25))


def test_nothing_that_a_function_holds_is_shown():
    plugin = load("defense", closure("https://user:hunter2@example.com"))
    assert "hunter2" not in plugin.spec + plugin.model_dump_json()


def test_lambdas_are_known_by_their_bodies_and_not_their_lines():
    first = name(lambda clip: clip / 2)
    assert first == name(lambda clip: clip / 2)
    assert len({first, name(lambda clip: clip / 4), name(lambda clip: clip * 2)}) == 3


def test_where_a_function_is_used_outlasts_what_it_holds():
    def used_in(place, factor):
        with named_after(place):
            return name(closure(factor))

    assert used_in("one test", 1) == used_in("one test", 2) != used_in("another", 1)
