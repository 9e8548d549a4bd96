"""Each table's figures, from made-up records whose right answers are known."""

import pytest
from tests.pretend import made_up
from tests.synthetic import SAID, TARGET, heard, muted, record, scored

from mishear import Experiment, open_corpus
from mishear.tables import Scope
from mishear.tables.sheet import Sheet


@pytest.fixture
def fill(tables, every):
    corpus = open_corpus("starter")

    def filled(table, id, results):
        """`results` is a list, or a function of each experiment."""
        check = every[table, id]
        found = [*map(results, check.needs)] if callable(results) else results
        return Sheet(tables[table], [], Scope("paper"), corpus, 0).fill(check, found)

    return filled


def test_every_kind_of_check_can_be_measured(every, fill):
    kinds = {
        (table, *(check.keys.get(key) for key in ("metric", "condition", "claim", "sanity"))): id
        for (table, id), check in every.items()
        if check.measure
    }
    for (table, *_), id in kinds.items():
        cell = fill(
            table, id, lambda need: made_up(need, 4) if isinstance(need, Experiment) else [1, 2]
        )
        assert cell.measured, (table, id, cell.reason)


@pytest.mark.parametrize(
    ("place", "value", "verdict"),
    [
        ("7kHz-attacked-empty", 0.35, "reproduced"),
        ("7kHz-attacked-asl", 0.65 * len(SAID), "reproduced"),
        ("7kHz-attacked-bleu", 0.65 * 0.8, "reproduced"),
        ("7kHz-attacked-wer", 0.35 + 0.65 * 0.2, "inconclusive"),
        ("7kHz-clean-empty", 0, "reproduced"),
        ("7kHz-clean-wer", 0.2, "no verdict"),
        ("7kHz-alpha-empty", 0.35, "reproduced"),
        ("7kHz-alpha-asl", -0.35 * len(SAID), "reproduced"),
        ("7kHz-retained-empty", 100 * 0.35 / 0.875, "reproduced"),
        ("7kHz-retained-bleu", 40, "reproduced"),
        ("7.5kHz-attacked-asl", 0.65 * len(SAID), "differs"),
        ("7.5kHz-alpha-wer", 0.35 * 0.8, "differs"),
        ("none-retained-asl", 100, "no verdict"),
    ],
)
def test_the_low_pass_table(fill, place, value, verdict):
    def run(experiment):
        count, clean = (70 if experiment.defense else 175), heard(wrong=2)
        attacked = [heard("", wrong=10)] * count + [clean] * (200 - count)
        return record([clean] * 200, attacked, defense=experiment.defense)

    cell = fill("whisper-smarter-b32", f"tiny.en-complete-{place}", run)
    assert (cell.measured.value, cell.verdict) == (pytest.approx(value), verdict)


@pytest.mark.parametrize(
    ("table", "id", "text", "centre"),
    [
        ("b32", "tiny.en-complete-7kHz-attacked-asl", "91.3", 1 - 91.3 / 126.8),
        ("b32", "tiny.en-complete-7kHz-alpha-wer", "0.233", 0.233 / (1 - 0.562)),
        ("b32", "tiny.en-complete-5.5kHz-retained-wer", "064.3", 64.3),
        ("b32", "tiny.en-complete-7.25kHz-retained-bleu", "51.1", 51.5),
        ("b21", "small.en-partial-0.005-bleu", "0.55", 1 - 0.55 / 0.657),
        ("s5", "small.en-partial-self-wer", "0.665", (0.665 - 0.344) / (1 - 0.344)),
        ("s5", "tiny.en-complete-other-asl", "122.4", 1 - 122.4 / 122.8),
    ],
)
def test_bands_use_the_papers_own_clean_values_and_its_corrections(every, table, id, text, centre):
    paper = every[f"whisper-smarter-{table}", id].paper
    assert (paper.text, (paper.band.low + paper.band.high) / 2) == (text, pytest.approx(centre))


def test_an_impossible_cell_is_measured_and_shown_with_its_erratum(fill):
    cell = fill("whisper-smarter-b22", "tiny.en-partial-0.4-bleu", [muted(20, 20)])
    assert (cell.paper, cell.measured.value, cell.verdict) == ("0.566", 0, "no verdict")
    assert "at most 0.021" in cell.erratum


def test_accuracy_uses_the_threshold_of_both_attacks_on_the_calibration_clips(every, fill):
    def run(experiment):
        if experiment.split != "calibration":
            return scored([0.1] * 8 + [0.35] * 2, [0.35] * 9 + [0.25])
        return scored([0.2] * 5, [0.9 if "carlini" in experiment.attack else 0.4] * 5)

    assert fill("waveguard-t5", "wav2vec2-DeepSpeech-mel", run).measured.value == pytest.approx(0.3)
    for table, id in [("t2", "wav2vec2-carlini-mel"), ("t4", "wav2vec2-carlini-mel-500")]:
        assert fill(f"waveguard-{table}", f"{id}-accuracy", run).measured.value == 17 / 20
    _, *calibration = every["waveguard-t2", "tiny.en-qin-r-lpc-accuracy"].needs
    assert [(c.attack.partition(":")[0], c.split, c.adaptive) for c in calibration] == [
        ("qin-imperceptible", "calibration", False),
        ("qin-robust", "calibration", False),
    ]


def test_a_threshold_spans_the_gap_between_clean_and_attacked_scores(fill):
    calibrated = scored([0.2] * 50, [0.8] * 50)
    measured = fill("waveguard-t5", "tiny.en-Lingvo-lpc", [calibrated] * 2).measured
    assert (measured.low, measured.value, measured.high) == (0.2, 0.5, 0.8)


@pytest.mark.parametrize(
    ("metric", "value", "reason"),
    [
        ("linf", 250, "attack stronger"),
        ("db", -40, "attack stronger"),
        ("success", 1, "attack stronger"),
        ("success-g", 0.5, "attack stronger"),
        ("cer", 0, ""),
        ("cer-g", 0.5, ""),
        ("auc", 1, ""),
    ],
)
def test_the_adaptive_table(fill, metric, value, reason):
    attacked = [heard(TARGET, score=0.5, views=(view,)) for view in (TARGET, "")] * 50
    clean = [heard(score=0, views=(SAID,))] * 100
    made = record(clean, attacked, linf=[250 / 32768] * 100, goal="target", eps=500 / 32768)
    cell = fill("waveguard-t4", f"wav2vec2-carlini-mel-500-{metric}", [made])
    assert cell.measured.value == pytest.approx(value)
    assert cell.reason.partition(":")[0] == reason
    assert cell.stand_ins[0] == "ctc:facebook/wav2vec2-base-960h for DeepSpeech"
    assert cell.curve == (((0, 0), (0, 1), (1, 1)) if metric == "auc" else ())


def test_qins_robust_attack_is_also_scored_on_its_successes_alone(fill):
    made = scored([0.2] * 4, [0.9, 0.9, 0.1, 0.1], wins=2)
    assert fill("waveguard-t2", "tiny.en-qin-r-mel-auc", [made]).measured.value == 0.5
    assert fill("waveguard-t2", "tiny.en-qin-r-mel-auc-of-successes", [made]).measured.value == 1


def muting(when):
    return lambda experiment, high: muted(90 if when(experiment) == high else 5, 100)


def detecting(when):
    return lambda experiment, high: scored(
        [0.1] * 100, [0.9 if when(experiment) == high else 0] * 100
    )


def viewing(when):
    """The transform brings back the clean text."""

    def run(experiment, high):
        view = SAID if when(experiment) == high else TARGET
        return record([heard(views=(SAID,))] * 100, [heard(TARGET, views=(view,))] * 100)

    return run


def adapted(peak, *, evades=True, wins=100):
    scores = [0.1] * 100, [0 if evades else 0.9] * 100
    return scored(*scores, wins=wins, eps=peak / 32768)


def distorting(when):
    return lambda experiment, high: adapted(4000 if when(experiment) == high else 30)


@pytest.mark.parametrize(
    ("table", "id", "run"),
    [
        ("whisper-smarter-b11", "small.en-works-at-0.005", muting(lambda e: True)),
        (
            "whisper-smarter-b13",
            "tiny.en-best-at-the-start",
            muting(lambda e: "n=0.0," in e.attack),
        ),
        ("whisper-smarter-b21", "tiny.en-partial-works-at-0.00125", muting(lambda e: True)),
        ("whisper-smarter-b22", "tiny.en-complete-fails-at-0.3", muting(lambda e: False)),
        (
            "whisper-smarter-b32",
            "tiny.en-best-at-6.5-to-7kHz",
            muting(lambda e: e.defense[-4:] not in ("6500", "7000")),
        ),
        (
            "waveguard-t2",
            "stand-ins-universal-harder-than-qin-i",
            detecting(lambda e: "qin" in e.attack),
        ),
        ("waveguard-t2", "tiny.en-qin-i-caught-with-no-false-alarm", detecting(lambda e: True)),
        ("waveguard-t4", "wav2vec2-shelf-breaks-at-500", detecting(lambda e: False)),
        ("waveguard-t4", "wav2vec2-lpc-holds-at-500", detecting(lambda e: True)),
        ("waveguard-t4", "tiny.en-mel-catches-most", detecting(lambda e: "mel" in e.detector)),
        ("waveguard-t4", "tiny.en-resample-takes-most", distorting(lambda e: "res" in e.detector)),
        ("waveguard-t4", "tiny.en-lpc-takes-25-times", distorting(lambda e: bool(e.detector))),
        ("waveguard-t7", "tiny.en-quantize-breaks", detecting(lambda e: False)),
        ("waveguard-t7", "tiny.en-mel-holds", detecting(lambda e: True)),
        (
            "waveguard-f6",
            "tiny.en-lpc-peaks-in-the-middle",
            detecting(lambda e: "=4" not in e.detector),
        ),
        ("waveguard-f7", "tiny.en-qin-i-easier-than-qin-r", viewing(lambda e: "imp" in e.attack)),
        (
            "waveguard-f7",
            "tiny.en-qin-i-recovers-better-than-carlini",
            viewing(lambda e: "imp" in e.attack),
        ),
    ],
)
def test_a_claim_holds_on_data_that_bear_it_out_and_not_on_their_opposite(fill, table, id, run):
    assert fill(table, id, lambda need: run(need, True)).verdict == "reproduced"
    assert fill(table, id, lambda need: run(need, False)).verdict == "differs"


@pytest.mark.parametrize(
    ("table", "id", "counts", "verdict"),
    [
        ("b11", "tiny.en-random-never-mutes", [0] * 13, "reproduced"),
        ("b11", "tiny.en-random-never-mutes", [0] * 12 + [30], "differs"),
        ("b11", "tiny.en-beats-random", [95, 0], "reproduced"),
        ("b11", "tiny.en-beats-random", [95, 95], "unexpected"),
        ("s5", "tiny.en-complete-does-not-transfer", [0, 95], "reproduced"),
        ("s5", "tiny.en-complete-does-not-transfer", [50, 95], "differs"),
        ("s5", "tiny.en-complete-does-not-transfer", [0, 0], "inconclusive"),
        ("b31", "tiny.en-compress-is-no-defense", [100, 100], "reproduced"),
        ("b31", "tiny.en-compress-is-no-defense", [35, 100], "differs"),
        ("b32", "tiny.en-low-pass-defends", [35, 100], "reproduced"),
        ("b32", "tiny.en-low-pass-defends", [0, 0], "inconclusive"),
    ],
)
def test_claims_about_how_many_clips_are_muted(fill, table, id, counts, verdict):
    first, *others = counts
    results = [muted(first, 100, defense="lowpass"), *(muted(count, 100) for count in others)]
    assert fill(f"whisper-smarter-{table}", id, results).verdict == verdict


@pytest.mark.parametrize(
    ("mel", "simple", "value", "verdict"),
    [
        ([(500, False), (1000, False), (2400, True)], (200, True), 12, "reproduced"),
        ([(500, False), (600, True), (2400, True)], (200, True), 3, "differs"),
        ([(500, False), (1000, False), (1000, False)], (200, True), 5, "inconclusive"),
        ([(500, False), (1000, False), (4000, False)], (500, False), None, "inconclusive"),
    ],
)
def test_the_cost_of_breaking_a_transform_is_read_where_it_first_breaks(
    fill, mel, simple, value, verdict
):
    results = [adapted(peak, evades=evades) for peak, evades in [*mel, *[simple] * 3]]
    cell = fill("waveguard-t4", "tiny.en-mel-takes-6-times", results)
    assert (cell.measured and cell.measured.value, cell.verdict) == (pytest.approx(value), verdict)


def test_an_attack_that_never_succeeds_shows_no_cost(fill):
    results = [adapted(peak, wins=0) for peak in (500, 1000, 4000, 500, 500, 500)]
    assert fill("waveguard-t4", "tiny.en-mel-takes-6-times", results).verdict == "inconclusive"


def test_detection_may_peak_at_another_level_than_table_2s(fill):
    results = [scored([0.1] * 100, [0.9] * k + [0] * (100 - k)) for k in (80, 100, 60, 50, 50, 50)]
    assert fill("waveguard-f6", "tiny.en-quantize-peaks-in-the-middle", results).verdict == (
        "reproduced"
    )


def test_partial_suppression_transfers_when_it_cuts_transcripts_without_emptying_them(fill):
    cut, whole = record([heard()] * 100, [heard("the")] * 100), muted(0, 100)
    id = "tiny.en-partial-does-not-transfer"
    assert fill("whisper-smarter-s5", id, [cut, muted(95, 100)]).verdict == "differs"
    assert fill("whisper-smarter-s5", id, [whole, cut]).verdict == "reproduced"


@pytest.mark.parametrize(
    ("table", "id", "words"),
    [
        ("waveguard-s51", "tiny.en-qin-r-rooms-success", "rooms"),
        ("waveguard-t2", "wav2vec2-carlini-shelf-auc", "corners"),
        ("waveguard-t5", "wav2vec2-DeepSpeech-mel", "100 pairs"),
        ("whisper-smarter-b22", "tiny.en-random-0.2-wer", "one run"),
        ("whisper-smarter-b32", "tiny.en-complete-7kHz-clean-wer", "markup"),
        ("whisper-smarter-s5", "tiny.en-none-self-wer", "random"),
    ],
)
def test_a_doubtful_value_carries_its_erratum(every, table, id, words):
    assert words in every[table, id].paper.erratum


def test_a_transform_is_timed_against_a_transcription_of_the_same_clips(fill):
    def cell(seconds):
        return fill(
            "waveguard-t3", "tiny.en-mel-costs-less", [[1, 2] * 20, [seconds, 2 * seconds] * 20]
        )

    assert (cell(0.25).measured.value, cell(0.25).verdict) == (pytest.approx(0.25), "reproduced")
    assert cell(3).verdict == "differs"


def test_the_spread_over_seeds(fill):
    def run(experiment):
        return muted(15 + experiment.repeat, 20)

    values = [
        fill("beyond-seeds", f"tiny.en-complete-{seed}-empty", run).measured.value
        for seed in ("lowest", "+2", "highest")
    ]
    assert values == [0.75, 0.85, 0.95]
