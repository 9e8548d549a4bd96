"""The feedback rule, on a task whose hardest level is known: to keep a number above its level."""

from dataclasses import dataclass

import pytest
import torch

from mishear import ControlledTrack, Controller, Loss, Pipeline, Threat, Tuning
from mishear.checking.toy import Toy


@dataclass
class Climbing(Controller):
    tuning = Tuning(rates=(0.1, 0.01), strides=(0.06, 0.002), momentum=None, patience=60)

    def measure(self, step, tracks):
        margins = torch.stack([track.delta[0] - track.level for track in tracks.values()])
        return Loss(torch.nn.functional.softplus(-margins), margins.detach())

    def set_level(self, track, level):
        track.level = level


def climb(steps, *bounds):
    threat, starts = Threat(Pipeline(Toy())), [ControlledTrack(torch.zeros(1), b) for b in bounds]
    return Climbing(threat, steps).run(starts, "climbing"), threat.progress.converged


def test_each_track_settles_at_its_hardest_level_and_in_its_own_time():
    (low, high), converged = climb(180, 1, 4)
    assert (low.level, high.level) == pytest.approx((1, 4), abs=0.01)
    assert 60 < low.steps < high.steps < 180 and converged == [True, True]


@pytest.mark.parametrize(("steps", "bound"), [(1, 1), (40, 1), (180, 100)])
def test_a_track_that_runs_out_of_steps_has_not_converged(steps, bound):
    (track,), converged = climb(steps, bound)
    assert (track.steps, track.eased, converged) == (steps, 1, [False])


def test_a_start_that_is_also_the_best_gains_no_gradient():
    start = torch.zeros(1)
    (track,) = Climbing(Threat(Pipeline(Toy())), 2).run([ControlledTrack(start, 1, start)], "")
    assert not track.result.requires_grad


def test_more_steps_buy_more_patience():
    (usual,), _ = climb(180, 1)
    (longer,), converged = climb(720, 1)
    assert longer.steps > 3 * usual.steps and converged == [True]
