"""Tries the defense and the detector on a few clean clips, without the victim."""

import time
from collections.abc import Sequence

from pydantic import BaseModel

from mishear.attacking.checkpoints import Progress
from mishear.attacking.pipeline import Pipeline
from mishear.audio import Audio
from mishear.execution.resources import Resources
from mishear.seeds import seeded


class FrontEnd(BaseModel):
    """The defaults are those of a pipeline with neither defense nor detector."""

    latencies: tuple[float, ...] = ()
    gain: float = 1
    """The largest share of a clip's level that reaches the victim. A constant has no level."""
    is_random: bool = False


def try_out(pipeline: Pipeline, clips: Sequence[Audio], resources: Resources, _: Progress) -> bytes:
    signals, seconds, gains = list(map(resources.tensor, clips)), [], []
    # First, so that it also warms up what is then timed.
    is_random = pipeline.is_random(signals[0])
    with seeded("latency"):
        for signal in signals:
            start = time.perf_counter()
            heard, *views = outputs = pipeline.signals(signal)
            if pipeline.detector:
                # One that listens to the audio does all of its work here.
                pipeline.score(heard.clone(), "", ("",) * len(views))
            # Reading a value waits for a GPU to finish.
            outputs[-1].sum().item()
            seconds.append(time.perf_counter() - start)
            level = float(signal.std(correction=0))
            gains.append(float(heard.detach().std(correction=0)) / level if level else 1)
    found = FrontEnd(latencies=tuple(seconds), gain=max(gains), is_random=is_random)
    return found.model_dump_json().encode()
