"""What a corpus lists, sorted into splits. Audio is decoded only when a clip is checked."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cached_property

from mishear import audio
from mishear.corpus.clip import Clip, LeftOut
from mishear.corpus.dealing import SPLITS, Rules, deal
from mishear.records import Split


class Survey:
    def __init__(
        self, entries: Iterable[Clip | LeftOut], fixed: dict[Split, list[str]] | None, rules: Rules
    ) -> None:
        self.clips: dict[str, Clip] = {}
        self.left_out: list[LeftOut] = []
        self._rules = rules
        self._checked: dict[str, LeftOut | None] = {}
        self.on_decode: Callable[[Clip, audio.Audio], None] | None = None
        """Given the audio that `check` reads, to spare a second decoding."""
        for entry in entries:
            self._add(entry)
        listed = {id for ids in (fixed or {}).values() for id in ids}
        # A clip with bad audio does not turn a standard corpus into another one.
        self.is_standard = bool(listed) and listed <= self.clips.keys()
        self.splits: dict[Split, list[Clip]]
        if fixed and self.is_standard:
            self.splits = {name: [self.clips[id] for id in fixed.get(name, [])] for name in SPLITS}
        else:
            self.splits, given_up = deal(self.clips.values(), rules)
            self.left_out += given_up
            for entry in given_up:
                del self.clips[entry.name]

    def _add(self, entry: Clip | LeftOut) -> None:
        if isinstance(entry, LeftOut):
            self.left_out.append(entry)
        elif entry.id in self.clips:
            self.left_out.append(LeftOut(entry.id, "it is listed twice; the first is used"))
        elif (storable := entry.id.encode(errors="replace").decode()) != entry.id:
            self.left_out.append(LeftOut(storable, "its name is not valid Unicode"))
        else:
            self.clips[entry.id] = entry

    @cached_property
    def digest(self) -> str:
        """Of the rules, and of the clips and their order in each split."""
        digest = hashlib.sha256(repr(self._rules).encode())
        for name in ("train", "validation", "test"):
            digest.update(name.encode())
            for clip in self.splits[name]:
                # Saved records name corpora whose empty references were hashed as missing ones.
                listed = clip.id, clip.reference or None, clip.start, clip.end
                digest.update(repr(listed).encode())
                digest.update(f"#{clip.channel}".encode() if clip.channel else b"")
        return digest.hexdigest()

    def check(self, clip: Clip) -> LeftOut | None:
        """Why a clip's audio cannot be used, if it cannot. It is decoded once."""
        if clip.id not in self._checked:
            cause = self._cause_against(clip)
            self._checked[clip.id] = LeftOut(clip.id, cause) if cause else None
        return self._checked[clip.id]

    def _cause_against(self, clip: Clip) -> str | None:
        rules = self._rules
        try:
            samples = audio.read(
                clip.path, clip.start, clip.end, channel=clip.channel, max_seconds=rules.max_seconds
            )
        except audio.TooLong as error:
            return f"{error.cause} (max_seconds)"
        except audio.UnreadableAudio as error:
            return error.cause
        if len(samples) < rules.min_seconds * audio.SAMPLE_RATE:
            return f"it is shorter than the limit of {rules.min_seconds:g} s (min_seconds)"
        if self.on_decode:
            self.on_decode(clip, samples)
        # Nothing is heard in silence, which would count as a successful mute.
        return None if samples.any() else "it is silent: every sample is zero"
