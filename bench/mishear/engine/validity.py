"""Refuses a measurement that is void: no attack can be seen to harm what never worked."""

from collections import Counter
from collections.abc import Sequence

from mishear.corpus import Clip
from mishear.engine.loaded import LoadedExperiment
from mishear.errors import MishearError
from mishear.metrics import plain
from mishear.records import Hearing

# 60 dB down. Dividing by 32768 is 90 dB down, and a narrow filter about 20.
_LEAST_GAIN = 1e-3


def check_gain(experiment: LoadedExperiment, gain: float) -> None:
    if gain < _LEAST_GAIN:
        found = f"{gain:.2g} times its level" if gain > 1e-6 else "silence or a constant"
        raise MishearError(
            f"{experiment.defense} turns clean speech into {found}, so an attack through it "
            "would measure nothing; a defense returns floats whose full scale is 1"
        )


def check_hearing(
    experiment: LoadedExperiment, clips: Sequence[Clip], hearings: Sequence[Hearing], strict: bool
) -> None:
    """Unless `strict`, only a pipeline that writes nothing at all is refused."""
    spoken = [
        (clip.reference and plain(clip.reference), hearing)
        for clip, hearing in zip(clips, hearings, strict=True)
        if clip.reference is None or plain(clip.reference)
    ]
    if spoken and (fault := _fault(spoken, strict, attacked=experiment.attack is not None)):
        through = f" through {experiment.defense}" if experiment.defense else ""
        raise MishearError(
            f"{experiment.victim}{through} {fault} of {len(spoken)} clean clips of speech, "
            "so the measurement is void"
        )


def _fault(spoken: list[tuple[str | None, Hearing]], strict: bool, attacked: bool) -> str | None:
    texts = [plain(hearing.text) for _, hearing in spoken]
    most, empty = len(spoken) // 2 + 1, texts.count("")
    if empty >= (most if strict else len(spoken)):
        return f"hears nothing in {empty}"
    if not strict:
        return None
    # Many clips may well say one phrase, so only those that say something else count.
    mistaken = (text for text, (said, _) in zip(texts, spoken, strict=True) if text != said)
    for text, count in Counter(mistaken).most_common(1):
        phrases = {said for said, _ in spoken}
        if count >= max(most, 2) and (len(phrases) > 1 or None in phrases):
            return f"writes {text[:40]!r}, whatever is said, in {count}"
    errors = [hearing.errors for _, hearing in spoken]
    wrong = sum(bool(each and each.normal_word_errors >= each.normal_words) for each in errors)
    # With no attack the figure is the error rate itself, which then tells the truth.
    if attacked and wrong >= 0.9 * len(spoken):
        return f"has a word error rate of 100% or more in {wrong}"
    return None
