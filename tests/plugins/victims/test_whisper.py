import json
import shutil
from dataclasses import asdict

import pytest
import torch
import whisper
from tests.plugins.speech import speech, stock_text

import mishear
from mishear import Fidelity, MishearError
from mishear_plugins.victims.whisper import encoder
from mishear_plugins.victims.whisper.checkpoint import is_tuned, locate
from mishear_plugins.victims.whisper.encoder import log_mel, long_log_mel
from mishear_plugins.victims.whisper.losses import spell, stop_loss
from mishear_plugins.victims.whisper.transcription import _segments

TINY = mishear.load("victim", "whisper")


def texts(victim, clips):
    return [heard.text for heard in victim.transcribe(clips)]


def test_a_mixed_batch_reads_as_stock_whisper_reads_each_clip():
    first, second = speech(2)
    clips = [first, second / 300, torch.zeros(8000), first[:100]]
    assert texts(TINY, clips) == [stock_text(TINY, clip) for clip in clips]


def test_real_speech_reads_as_stock_whisper_reads_it(data):
    corpus = mishear.open_corpus(data / "LibriSpeech")
    clips = [torch.tensor(clip.load()) for clip in corpus.split("validation", 4)]
    assert texts(TINY, clips) == [stock_text(TINY, clip) for clip in clips]


def test_more_than_thirty_seconds_is_transcribed_whole():
    *opening, last = speech(4)
    clip = torch.cat([*opening, torch.zeros(22 * 16000), last])
    (text,) = texts(TINY, [clip])
    assert text == stock_text(TINY, clip)
    assert text.split()[-1] == texts(TINY, [last])[0].split()[-1]


@pytest.mark.parametrize(
    ("spec", "options"),
    [
        ("whisper:without_timestamps=true", {"without_timestamps": True}),
        ("whisper:beam_size=2", {"beam_size": 2}),
        ("whisper:tiny", {}),
        ("whisper:tiny,language=de", {"language": "de"}),
    ],
)
def test_decoding_options_are_stock_whispers(spec, options):
    victim, (clip,) = mishear.load("victim", spec), speech(1, seconds=2)
    assert texts(victim, [clip]) == [stock_text(victim, clip, **options)]


@pytest.mark.parametrize("samples", [1, 159, 1119, 1120, 1280, 1440, 1599, 1600, 1601, 8077])
@pytest.mark.parametrize("loud", [0, -1])
def test_a_spectrogram_taken_in_pieces_has_the_values_of_the_whole(samples, loud, monkeypatch):
    clip = torch.randn(samples, generator=torch.manual_seed(0)) / 20000
    clip[loud] = 1
    whole = log_mel(clip, 80)
    monkeypatch.setattr(encoder, "_PIECE_FRAMES", 10)
    torch.testing.assert_close(long_log_mel(clip, 80), whole, atol=1e-5, rtol=0)


def test_immediate_end_of_text_is_empty_text():
    tokenizer = whisper.tokenizer.get_tokenizer(multilingual=False)
    for tokens in ([], [tokenizer.timestamp_begin]):
        assert _segments(tokens, tokenizer, 300) == ([], 300)


def test_the_exact_loss_and_gradient_are_the_stock_models():
    (clip,) = speech(1, seconds=2)
    clip.requires_grad_()
    tokenizer = whisper.tokenizer.get_tokenizer(multilingual=False)
    mel = whisper.log_mel_spectrogram(clip, padding=480_000)[:, :-3000]
    prompt = torch.tensor([tokenizer.sot_sequence_including_notimestamps])
    logits = TINY.stock_model()(whisper.pad_or_trim(mel, 3000)[None], prompt)
    stock = -logits[0, -1].log_softmax(-1)[tokenizer.eot]
    ours = TINY.stop_loss([clip], bare_prompt=True).value[0]
    assert ours.item() == pytest.approx(stock.item(), abs=1e-3)
    (mine,), (theirs,) = (torch.autograd.grad(loss, clip) for loss in (ours, stock))
    assert torch.cosine_similarity(mine, theirs, dim=0) > 0.999


# One draw of the padding follows the multilingual model's gradient much less closely.
@pytest.mark.parametrize(("spec", "likeness"), [("whisper", 0.7), ("whisper:tiny", 0.4)])
def test_the_compact_context_follows_the_full_one(spec, likeness):
    victim, (clip,) = mishear.load("victim", spec), speech(1, seconds=2)
    clip.requires_grad_()
    exact = victim.loss([clip], ["hey google"]).value[0]
    (theirs,), cosines = torch.autograd.grad(exact, clip), []
    for seed in range(5):
        fast = victim.loss([clip], ["hey google"], fidelity=Fidelity.FAST, seed=seed).value[0]
        assert fast.item() == pytest.approx(exact.item(), rel=0.1)
        cosines.append(torch.cosine_similarity(*torch.autograd.grad(fast, clip), theirs, dim=0))
    assert torch.stack(cosines).median() > likeness


def test_a_loss_does_not_depend_on_its_neighbours(monkeypatch):
    monkeypatch.setenv("MISHEAR_PRECISION", "fp32")
    loud, other = speech(2)
    quiet = other[:20000] / 1000
    alone = TINY.loss([quiet], ["open"], fidelity=Fidelity.FAST).value
    together = TINY.loss([loud, quiet], ["a longer target", "open"], fidelity=Fidelity.FAST).value
    assert together[1].item() == pytest.approx(alone.item(), abs=1e-3)
    alone, together = (
        TINY.stop_loss(c, 3, fidelity=Fidelity.FAST) for c in ([quiet], [loud, quiet])
    )
    assert together.value[1].item() == pytest.approx(alone.value.item(), abs=1e-3)


@pytest.mark.parametrize("seconds", [0.3, 3, 29.9])
def test_the_fast_margin_is_near_the_exact_one(seconds):
    clip = torch.cat(speech(9))[: int(seconds * 16000)]
    fast, exact = (TINY.stop_loss([clip], fidelity=f) for f in (Fidelity.FAST, Fidelity.EXACT))
    assert fast.margin.item() == pytest.approx(exact.margin.item(), abs=0.6)


def test_a_gpus_padded_batch_encodes_each_clip_as_it_is_alone():
    network = TINY._network(torch.device("cpu"), Fidelity.EXACT)
    clips = [speech(1, seconds=0.7)[0] / 1000, speech(2, seconds=3)[1]]
    together = network.compact(clips, seed=3)
    for clip, states, bias in zip(clips, together.states, together.bias, strict=True):
        alone = network.compact([clip], seed=3)
        assert torch.equal(bias[bias.isfinite()], alone.bias[0])
        torch.testing.assert_close(states[bias.isfinite()], alone.states[0], atol=2e-3, rtol=0)


def test_the_fast_loss_depends_on_the_seed_and_not_on_earlier_calls():
    network = TINY._network(torch.device("cpu"), Fidelity.FAST)
    clip, other = speech(2, seconds=1)

    def loss(audio, seed):
        return TINY.loss([audio], ["hey"], fidelity=Fidelity.FAST, seed=seed).value.item()

    loss(other, 0)
    late = loss(clip, 1)
    network.compact._banks.clear()
    assert loss(clip, 1) == late != loss(clip, 2)


def test_the_margin_is_positive_for_the_real_transcript_only():
    (clip,) = speech(1)
    (text,) = texts(TINY, [clip])
    right, wrong = TINY.loss([clip, clip], [text, "hey google"], fidelity=Fidelity.FAST).value
    assert right < wrong / 2
    assert TINY.loss([clip], ["hey google"], fidelity=Fidelity.FAST).margin < 0


def test_gradients_leave_the_model_alone_and_are_finite_on_silence():
    model = TINY.stock_model()
    before = {name: value.clone() for name, value in model.state_dict().items()}
    clip = torch.zeros(16000, requires_grad=True)
    TINY.loss([clip], ["hey"], fidelity=Fidelity.FAST).value.sum().backward()
    assert clip.grad.isfinite().all()
    assert all(torch.equal(value, before[name]) for name, value in model.state_dict().items())
    assert not model.training
    assert all(weight.grad is None for weight in model.parameters())


def test_a_checkpoint_and_a_folder_are_the_same_model(tmp_path):
    model, clips = TINY.stock_model(), speech(1, seconds=2)
    saved = {"dims": asdict(model.dims), "model_state_dict": model.state_dict()}
    torch.save(saved, tmp_path / "tiny.pt")
    shutil.copytree(locate("tiny.en"), tmp_path / "folder")
    for name in ("tiny.pt", "folder"):
        victim = TINY.model_copy(update={"model": str(tmp_path / name)})
        assert texts(victim, clips) == texts(TINY, clips)
    assert victim.fingerprint() == TINY.fingerprint()
    assert not victim._task(clips[0].device).options.without_timestamps


def copy_of(size, folder):
    for file in locate(size).iterdir():
        (folder / file.name).symlink_to(file)
    return str(folder)


def edit(file, change):
    content = json.loads(file.read_bytes())
    change(content)
    file.unlink()
    file.write_text(json.dumps(content))


@pytest.mark.parametrize("size", ["tiny", "tiny.en"])
def test_a_stock_copy_is_known_whatever_else_lies_in_its_folder(size, tmp_path):
    (tmp_path / "notes.json").write_text("{}")
    assert not is_tuned(copy_of(size, tmp_path))


@pytest.mark.parametrize(
    ("file", "changed"),
    [
        ("config", {"transformers_version": "4.48.0"}),
        ("config", {"tie_word_embeddings": False}),
        ("generation_config", {"language": "de"}),
        ("generation_config", {"forced_decoder_ids": [[1, 50261]]}),
        ("generation_config", {"forced_decoder_ids": [[1, None], [2, 50358]]}),
        ("generation_config", {"suppress_tokens": []}),
        ("generation_config", {"begin_suppress_tokens": [220]}),
        ("generation_config", {"num_beams": 2}),
        ("generation_config", {"max_length": 20}),
    ],
)
def test_a_copy_that_was_saved_again_or_edited_is_tuned(file, changed, tmp_path):
    folder = copy_of("tiny", tmp_path)
    edit(tmp_path / f"{file}.json", lambda content: content.update(changed))
    assert is_tuned(folder)


def test_a_copy_with_another_tokenizer_is_tuned(tmp_path):
    folder = copy_of("tiny", tmp_path)
    edit(tmp_path / "tokenizer.json", lambda content: content["model"]["vocab"].update(a=65, b=64))
    assert is_tuned(folder)


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_checkpoint_cannot_run_code(tmp_path):
    torch.save({"dims": Touches(tmp_path / "ran")}, tmp_path / "bad.pt")
    with pytest.raises(MishearError, match="not a Whisper model that loads safely"):
        TINY.model_copy(update={"model": str(tmp_path / "bad.pt")}).transcribe(speech(1))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("whisper:tiny.eng", "did you mean 'tiny.en'"),
        ("whisper:./missing", "no such file or folder"),
        ("whisper:missing.pt", "no such file or folder"),
        ("whisper:language=de", "only transcribes English"),
        ("whisper:tiny,language=xx", "lacks the language 'xx'"),
        ("whisper:tiny,language=yue", "lacks the language 'yue'"),
    ],
)
def test_a_bad_model_is_named(spec, cause):
    with pytest.raises(MishearError, match=cause):
        mishear.load("victim", spec).transcribe(speech(1, seconds=1))


def test_a_model_that_cannot_be_fetched_is_one_line(monkeypatch):
    def offline(*_, **__):
        raise OSError("no route\nto the hub")

    monkeypatch.setattr("huggingface_hub.snapshot_download", offline)
    with pytest.raises(MishearError, match=r"^cannot fetch someone/model .*: no route$"):
        mishear.load("victim", "whisper:someone/model").fingerprint()


@pytest.mark.parametrize(
    ("seconds", "target", "cause"),
    [(31, "", "30 s at most"), (0.2, "one two three four five six", "too long")],
)
def test_an_impossible_attack_is_refused(seconds, target, cause):
    with pytest.raises(MishearError, match=cause):
        TINY.check_attackable(int(seconds * 16000), target)


@pytest.mark.parametrize(
    ("target", "written"),
    [
        ('ok google: say "hi" (now) - ♪', " Ok google say hi now."),
        ("DON’T STOP", " Don't stop."),
        ("Well, a café.", " Well, a café."),
    ],
)
def test_a_target_is_spelled_without_marks_that_whisper_never_writes(target, written):
    tokenizer = whisper.tokenizer.get_tokenizer(multilingual=False)
    assert tokenizer.decode(spell(tokenizer, target)) == written


@pytest.mark.parametrize("opening", [0, 20])
def test_stopping_is_scored_after_the_models_own_timestamp(opening, monkeypatch):
    (clip,) = speech(1, seconds=2)
    network, memories = TINY._encode([clip], Fidelity.EXACT, 0)
    task = TINY._task(clip.device)
    own = task.tokenizer.timestamp_begin + opening

    def favouring(logits, favourite):
        return lambda *args: logits(*args).index_fill(1, torch.tensor(favourite), 100)

    for name, favourite in [("logits", own), ("logits_of", opening)]:
        real = getattr(network.decoder, name)
        monkeypatch.setattr(network.decoder, name, favouring(real, favourite))
    fed, decode = [], type(network.decoder).__call__

    def recording(decoder, tokens, *rest):
        fed.append(tokens[0].tolist())
        return decode(decoder, tokens, *rest)

    monkeypatch.setattr(type(network.decoder), "__call__", recording)
    stop_loss(network, task, memories, 1, filtered=True)
    assert fed[-1] == [task.tokenizer.sot, own]
    assert (len(fed) == 1) == (opening == 0)


@pytest.mark.parametrize(
    ("spec", "language"),
    [
        ("whisper", "en"),
        ("whisper:tiny", None),
        ("whisper:tiny,language=hi", "hi"),
        ("whisper:tiny,language=hi,task=translate", "en"),
        ("whisper:tiny,language=German", "de"),
        ("ctc", "en"),
    ],
)
def test_a_victim_knows_the_language_that_it_writes(spec, language):
    assert mishear.load("victim", spec).spoken_language == language


def test_a_stock_size_is_recorded_with_the_settings_in_effect():
    in_effect = {"task": "transcribe", "without_timestamps": False, "suppress_blank": True}
    assert TINY.model_dump(mode="json").items() >= in_effect.items()
    assert TINY.spec == "whisper:tiny.en"
