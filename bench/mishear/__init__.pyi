from . import audio, corpus, masking, metrics, records, tables
from .attacking.controller import ControlledTrack, Controller, Tuning
from .attacking.optimiser import Objective, Schedule, optimise
from .attacking.pipeline import Pipeline
from .attacking.threat import Threat
from .attacking.track import Track
from .audio import SAMPLE_RATE
from .checking.rules import RuleResult
from .checking.suite import check_plugin
from .comparison import Comparison, compare
from .contracts.attack import Attack, ClipAttack, SearchAttack, UniversalAttack
from .contracts.defense import Defense, with_gradient_of
from .contracts.detector import Detector
from .contracts.plugin import Plugin
from .contracts.victim import Fidelity, Loss, Transcript, Victim
from .corpus import Clip, Corpus, open_corpus
from .engine.bench import Bench, Outcome
from .engine.experiment import Experiment
from .engine.judge import transcribe
from .engine.reuse import PastWork
from .entry_points import installed
from .errors import MishearError, Unsupported, first_line
from .execution.hardware import fast_dtype
from .files import cache_dir, user_path
from .guard import Decision, Guard
from .metrics import Estimate
from .published import published_results
from .records import Record
from .registry import load
from .scaffold import new_plugin
from .seeds import derive_seed, generator
from .terminal import one_line

__all__ = [
    "SAMPLE_RATE",
    "Attack",
    "Bench",
    "Clip",
    "ClipAttack",
    "Comparison",
    "ControlledTrack",
    "Controller",
    "Corpus",
    "Decision",
    "Defense",
    "Detector",
    "Estimate",
    "Experiment",
    "Fidelity",
    "Guard",
    "Loss",
    "MishearError",
    "Objective",
    "Outcome",
    "PastWork",
    "Pipeline",
    "Plugin",
    "Record",
    "RuleResult",
    "Schedule",
    "SearchAttack",
    "Threat",
    "Track",
    "Transcript",
    "Tuning",
    "UniversalAttack",
    "Unsupported",
    "Victim",
    "audio",
    "cache_dir",
    "check_plugin",
    "compare",
    "corpus",
    "derive_seed",
    "fast_dtype",
    "first_line",
    "generator",
    "installed",
    "load",
    "masking",
    "metrics",
    "new_plugin",
    "one_line",
    "open_corpus",
    "optimise",
    "published_results",
    "records",
    "tables",
    "transcribe",
    "user_path",
    "with_gradient_of",
]
