import pytest
import torch
import transformers
from tests.plugins.speech import speech

import mishear
from mishear import Fidelity, MishearError
from mishear.metrics import cer_max
from mishear_plugins.victims.ctc.alignment import frames_needed, spelling_margin
from mishear_plugins.victims.weights import model_folder

WAV2VEC2 = mishear.load("victim", "ctc")


def test_text_and_loss_are_those_of_transformers():
    folder, (clip,) = model_folder(WAV2VEC2.model), speech(1, seconds=2)
    processor = transformers.AutoProcessor.from_pretrained(folder)
    model = transformers.AutoModelForCTC.from_pretrained(folder).eval()
    inputs = processor(audio=clip.numpy(), text="HEY YOU", sampling_rate=16000, return_tensors="pt")
    with torch.no_grad():
        stock = model(**inputs)
    assert WAV2VEC2.transcribe([clip])[0].text == processor.decode(stock.logits[0].argmax(-1))
    ours = WAV2VEC2.loss([clip], ["Hey, you!"]).value
    assert ours.item() == pytest.approx(stock.loss.item(), rel=1e-3)


def test_the_fast_gradient_follows_the_exact_one():
    (clip,) = speech(1, seconds=1)
    clip.requires_grad_()
    fast, exact = (
        torch.autograd.grad(WAV2VEC2.loss([clip], ["hey"], fidelity=fidelity).value, clip)[0]
        for fidelity in (Fidelity.FAST, Fidelity.EXACT)
    )
    assert torch.cosine_similarity(fast, exact, dim=0) > 0.5


def test_long_audio_is_read_in_windows_without_losing_words(monkeypatch):
    clip = torch.cat(speech(2))
    (whole,) = WAV2VEC2.transcribe([clip])
    monkeypatch.setattr("mishear_plugins.victims.ctc.victim._WINDOW", 4 * 16000)
    monkeypatch.setattr("mishear_plugins.victims.ctc.victim._OVERLAP", 2 * 16000)
    # Less context changes a few letters. A lost or doubled second would change a seventh of them.
    assert cer_max(WAV2VEC2.transcribe([clip])[0].text, whole.text) < 0.1


def test_a_few_samples_are_no_words():
    assert WAV2VEC2.transcribe([torch.zeros(5)])[0].text == ""


@pytest.fixture
def hubert(tmp_path):
    """A small untrained model of another family, in a folder."""
    config = transformers.HubertConfig(
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        conv_dim=[16] * 7,
        feat_extract_norm="layer",
        do_stable_layer_norm=True,
    )
    torch.manual_seed(0)
    model = transformers.HubertForCTC(config).eval()
    model.lm_head.bias.data[1:4] = -9  # A trained model writes no special tokens.
    model.save_pretrained(tmp_path)
    transformers.AutoProcessor.from_pretrained(model_folder(WAV2VEC2.model)).save_pretrained(
        tmp_path
    )
    return model


def test_another_family_loads_from_a_folder(hubert, tmp_path):
    (clip,) = speech(1, seconds=1)
    stock = hubert(((clip - clip.mean()) / clip.std())[None]).logits[0].log_softmax(-1)
    victim = WAV2VEC2.model_copy(update={"model": str(tmp_path)})
    assert victim.stop_loss([clip]).value.item() == pytest.approx(
        -stock[:, 0].sum().item(), rel=1e-3
    )
    assert victim.stop_loss([clip], 3).value < victim.stop_loss([clip]).value


def test_a_model_without_a_trained_head_is_refused(hubert, tmp_path):
    hubert.hubert.save_pretrained(tmp_path)
    with pytest.raises(MishearError, match="not a trained CTC model"):
        WAV2VEC2.model_copy(update={"model": str(tmp_path)}).transcribe(speech(1))


@pytest.mark.parametrize(
    ("seconds", "target", "cause"),
    [
        (0.2, "far too long a target", "too long"),
        (3, "call 911", "'9'"),
        (3, "café", "'é'"),
        (31, "hey", "30 s"),
    ],
)
def test_an_impossible_attack_is_refused(seconds, target, cause):
    with pytest.raises(MishearError, match=cause):
        WAV2VEC2.check_attackable(int(seconds * 16000), target)


def test_repeated_labels_need_a_frame_between_them():
    assert frames_needed([5, 5, 6]) == 4


def test_the_margin_counts_only_frames_that_decide_the_spelling():
    # Blank, A, B. The second frame may flip between A and blank without changing "AB".
    logits = torch.tensor([[0.0, 3, -9], [0, 0.1, -9], [0, -9, 2]])
    assert spelling_margin(logits, [1, 2], blank=0, space=None) == 2
    assert spelling_margin(logits, [2, 1], blank=0, space=None) < 0


@pytest.mark.parametrize(
    "spec",
    [
        "carlini:steps=2",
        "qin-imperceptible:steps=2,masking_steps=1",
        "qin-robust:steps=2",
        "universal:steps=2",
        "mute:steps=2",
        "partial-mute:steps=2",
    ],
)
def test_every_gradient_attack_runs_on_a_ctc_model(spec, hubert, tmp_path):
    experiment = mishear.Experiment(
        attack=spec, victim=f"ctc:{tmp_path}", clips=1, training_clips=2, validation_clips=1
    )
    record = mishear.Bench().run(experiment)
    assert 0 < record.rows[0].distortion.linf <= record.setup.eps


def test_neighbours_and_gradients_change_nothing(hubert, tmp_path):
    victim = WAV2VEC2.model_copy(update={"model": str(tmp_path)})
    clip, longer = speech(1, seconds=1)[0] / 100, speech(2)[1]
    text, loss = victim.transcribe([clip]), victim.loss([clip], ["hey"]).value
    together = victim.loss([longer, clip.requires_grad_()], ["open the door", "hey"]).value
    together.sum().backward()
    assert together[1].item() == pytest.approx(loss.item(), rel=1e-5)
    assert victim.transcribe([longer, clip])[1:] == text
    assert victim.loss([clip.detach()], ["hey"]).value == loss


def test_the_exact_gradient_is_the_stock_models():
    stock = transformers.AutoModelForCTC.from_pretrained(model_folder(WAV2VEC2.model)).eval()
    (clip,) = speech(1, seconds=1)
    clip.requires_grad_()
    scores = stock(((clip - clip.mean()) / clip.std(correction=0))[None]).logits[0].log_softmax(-1)
    labels = torch.tensor(WAV2VEC2._labels("hey"))
    theirs = torch.nn.functional.ctc_loss(scores, labels, [len(scores)], [3], reduction="sum")
    ours = WAV2VEC2.loss([clip], ["hey"]).value[0]
    assert ours.item() == pytest.approx(theirs.item(), rel=1e-3)
    mine, real = (torch.autograd.grad(-2 * loss, clip)[0] for loss in (ours, theirs))
    assert (mine - real).norm() < 0.02 * real.norm()


def test_the_blank_is_the_tokenizers_and_changed_files_are_read_again(hubert, tmp_path):
    victim, clips = WAV2VEC2.model_copy(update={"model": str(tmp_path)}), speech(1, seconds=1)
    assert victim.transcribe(clips)[0].text
    hubert.config.pad_token_id = 5
    hubert.lm_head.bias.data[0] = 50
    hubert.save_pretrained(tmp_path)
    assert victim.transcribe(clips)[0].text == ""
    assert victim.stop_loss(clips).value < 0.01
