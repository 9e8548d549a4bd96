import numpy as np
import pytest
import soundfile
from tests.bench.audio.recordings import FFMPEG, LIBSNDFILE, encode, sweep


@pytest.fixture(scope="module", params=[*FFMPEG, *LIBSNDFILE])
def recording(request, tmp_path_factory):
    """The sweep in stereo at 48 kHz, in each format."""
    path = tmp_path_factory.mktemp("formats") / request.param
    if request.param in FFMPEG:
        return encode(path, *FFMPEG[request.param], channels=2)
    soundfile.write(path, np.tile(sweep(48000), (2, 1)).T, 48000, **LIBSNDFILE[request.param])
    return path
