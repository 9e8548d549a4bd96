"""A tiny differentiable victim, small attacks on it, and a corpus of hums. No model is loaded."""

import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch

import mishear
from mishear import Loss, MishearError, Transcript

WORDS = ["", "good morning", "open the door", "hey google"]
TARGETS = ("open the door", "hey google")
FRAME = 80
_WEIGHTS = torch.randn(FRAME, len(WORDS), generator=torch.Generator().manual_seed(0)).sign()


def note(event):
    """Log an event to FAKES_LOG, and die by SIGKILL if FAKES_KILL says `event:its number`.

    Of the processes that share a file in FAKES_KILL_ONE, only the first to get there dies.
    """
    if not (log := os.environ.get("FAKES_LOG")):
        return
    with Path(log).open("a") as file:
        file.write(f"{os.getpid()} {event}\n")
    fatal, _, count = os.environ.get("FAKES_KILL", "").partition(":")
    if fatal == event.split()[0] and sum(p == os.getpid() for p, _ in events(fatal)) == int(count):
        with suppress(FileNotFoundError):
            if token := os.environ.get("FAKES_KILL_ONE"):
                Path(token).unlink()
            os.kill(os.getpid(), signal.SIGKILL)


def events(kind, log=None):
    """The process and the detail of each logged event of a kind."""
    lines = (line.split() for line in Path(log or os.environ["FAKES_LOG"]).read_text().splitlines())
    return [(int(pid), " ".join(detail)) for pid, name, *detail in lines if name == kind]


def _name(clip):
    return mishear.audio.digest(clip.detach().numpy())[:12]


def _word(target):
    """A detector's view may ask for only the start of a target."""
    return [word.startswith(target) for word in WORDS].index(True)


class _Unprobed:
    """Keeps a probe out of the log, which counts the work done."""

    def fingerprint(self):
        return ""


class Parrot(_Unprobed, mishear.Victim):
    """Says good morning, unless a pattern in the first tenth of a second says otherwise."""

    stubbornness: float = 2.0

    def logits(self, clip):
        frames = clip[: 20 * FRAME].reshape(-1, FRAME).mean(0)
        return 20 * frames @ _WEIGHTS + torch.tensor([0, self.stubbornness, 0, 0])

    def transcribe(self, audio):
        for clip in audio:
            note(f"transcribe {_name(clip)}")
        picks = [int(self.logits(clip).argmax()) for clip in audio]
        return [Transcript(WORDS[pick], pick == 0) for pick in picks]

    def check_attackable(self, samples, target):
        if target not in WORDS:
            raise MishearError(f"the parrot never says {target!r}")

    def loss(self, audio, targets, *, fidelity=None, seed=0):
        note("step")
        logits = torch.stack([self.logits(clip) for clip in audio])
        wanted = torch.tensor([[_word(target)] for target in targets])
        rival = logits.scatter(1, wanted, -torch.inf).amax(1)
        value = -logits.log_softmax(1).gather(1, wanted)[:, 0]
        return Loss(value, (logits.gather(1, wanted)[:, 0] - rival).detach())


class _Jittered(mishear.Objective):
    """It draws on the global generators, and keeps a NumPy number, as strangers' code may."""

    def __init__(self, loss):
        self.of = loss

    def loss(self, step, tracks):
        jitter = 1e-3 * (torch.randn(()) + np.random.randn())
        for track in tracks.values():
            track.jitter = np.float32(jitter)
        return self.of([track.delta + jitter for track in tracks.values()], step).value.sum()


def _descend(attack, shapes, loss, threat):
    tracks = [mishear.Track(torch.zeros(shape), attack.eps) for shape in shapes]
    schedule = mishear.Schedule(attack.steps, lambda *_: attack.eps / 10)
    tracks = mishear.optimise(tracks, _Jittered(loss), schedule, threat, "descending")
    return [track.result for track in tracks]


class Nudge(_Unprobed, mishear.ClipAttack):
    eps: float = 0.02
    steps: int = 8

    def perturb(self, audio, targets, threat):
        note(f"perturb {self.eps} {threat.adaptive} {_name(audio[0])}")

        def loss(deltas, step):
            attacked = [clip + delta for clip, delta in zip(audio, deltas, strict=True)]
            return threat.loss(attacked, targets, mishear.Fidelity.FAST, step)

        return _descend(self, [clip.shape for clip in audio], loss, threat)


class OneByOne(Nudge):
    """Runs the loop for each clip, under one name for the stage."""

    def perturb(self, audio, targets, threat):
        pairs = zip(audio, targets, strict=True)
        return [Nudge.perturb(self, [clip], [target], threat)[0] for clip, target in pairs]


class Hush(_Unprobed, mishear.UniversalAttack):
    eps: float = 0.02
    steps: int = 12

    def train(self, training, validation, threat):
        note(f"train {self.eps}")

        def loss(deltas, step):
            attacked = self.apply(deltas[0], training[step % len(training)])
            return threat.stop_loss([attacked], 1, mishear.Fidelity.FAST, step)

        return _descend(self, [10 * FRAME], loss, threat)[0]

    def apply(self, perturbation, audio):
        return torch.cat([perturbation, audio])


class Constant(mishear.ClipAttack):
    """Proposes one value everywhere, whatever its budget."""

    goal: ClassVar = "garble"
    eps: float = 0.01
    value: str = "1"

    def perturb(self, audio, targets, threat):
        return [torch.full_like(clip, float(self.value)) for clip in audio]


class Hiss(mishear.Defense):
    level: float = 0.001

    def __call__(self, audio):
        return (audio + self.level * torch.randn_like(audio)).clamp(-1, 1)


class Hums(mishear.Corpus):
    """The files that `write_hums` made. Each split takes them in order."""

    path: Path

    def entries(self):
        for file in sorted(self.path.glob("*.wav")):
            yield mishear.Clip(file.stem, "good morning", None, file)

    def fixed_splits(self):
        ids = sorted(file.stem for file in self.path.glob("*.wav"))
        train, validation, test = ids[:4], ids[4:6], ids[6:]
        parts = {"train": train, "validation": validation, "calibration": test[::-1]}
        return parts | {"test": test, "evaluation": test}


def hum(number, seconds=1.0, peak=0.2):
    """It cancels out over the frames that the parrot listens to."""
    times = np.arange(round(seconds * mishear.SAMPLE_RATE)) / mishear.SAMPLE_RATE
    return mishear.audio.on_grid(peak * np.sin(2 * np.pi * 300 * times + number / 100))


def write_hums(folder, count, seconds=1.0):
    """A corpus with `count` test clips."""
    for number in range(count + 6):
        mishear.audio.write(folder / f"{number:04}.wav", hum(number, seconds))
    return Hums(path=folder)


def experiment(**settings):
    return mishear.Experiment(**{"victim": Parrot(), "targets": TARGETS, "clips": 6} | settings)


def outcome(record):
    """All of a record but its timings."""
    return record.model_dump(exclude={"attack_seconds", "latencies"})
