"""Small untrained models, saved by transformers, must read as transformers reads them."""

import json
import os

import pytest
import torch
import transformers
import whisper
from tests.plugins.speech import speech
from tokenizers.pre_tokenizers import ByteLevel

import mishear
from mishear import Fidelity, MishearError

NAMES = "endoftext startoftranscript en de translate transcribe startofprev nospeech notimestamps"
SPECIAL = [f"<|{name}|>" for name in NAMES.split()]
LETTERS = [c for c in sorted(ByteLevel.alphabet()) if c.isascii() and c.isalpha()] + ["Ġ"]
EOT, SOT, EN, DE, TRANSLATE, TRANSCRIBE, _, _, BARE = range(len(LETTERS), len(LETTERS) + 9)
ADDED = BARE + 4
SETTINGS = {
    "decoder_start_token_id": SOT,
    "eos_token_id": EOT,
    "pad_token_id": EOT,
    "is_multilingual": True,
    "lang_to_id": {"<|en|>": EN, "<|de|>": DE},
    "task_to_id": {"translate": TRANSLATE, "transcribe": TRANSCRIBE},
    "no_timestamps_token_id": BARE,
    "max_new_tokens": 8,
    "suppress_tokens": list(range(SOT, ADDED)),
}


def save(folder, seed=0, tied=False, **settings):
    """Its vocabulary is letters, special tokens, three timestamps and an added word."""
    vocabulary = {token: index for index, token in enumerate(LETTERS + SPECIAL)}
    tokenizer = transformers.WhisperTokenizer(vocab=vocabulary, merges=[])
    tokenizer.add_special_tokens({"additional_special_tokens": SPECIAL})
    tokenizer.add_tokens(["<|0.00|>", "<|0.02|>", "<|0.04|>", "zebra"])
    tokenizer.save_pretrained(folder)
    sizes = {"layers": 1, "attention_heads": 1, "ffn_dim": 16}
    config = transformers.WhisperConfig(
        vocab_size=ADDED + 1,
        d_model=16,
        init_std=0.5,
        tie_word_embeddings=tied,
        pad_token_id=EOT,
        **{f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sizes.items()},
    )
    torch.manual_seed(seed)
    transformers.WhisperForConditionalGeneration(config).save_pretrained(folder)
    (folder / "generation_config.json").write_text(json.dumps(SETTINGS | settings))
    return victim_of(folder)


def victim_of(folder, **options):
    return mishear.load("victim", "whisper").model_copy(update={"model": str(folder), **options})


@pytest.fixture(scope="module")
def clip():
    return speech(1, seconds=1)[0]


def features(clip):
    mel = whisper.log_mel_spectrogram(clip, padding=480_000)[:, :-3000]
    return whisper.pad_or_trim(mel, 3000)[None]


def reference(folder):
    return transformers.WhisperForConditionalGeneration.from_pretrained(folder)


def their_text(folder, clip, **options):
    tokens = reference(folder).generate(features(clip), **options)[0]
    tokenizer = transformers.WhisperTokenizer.from_pretrained(folder)
    return tokenizer.decode(tokens, skip_special_tokens=True).strip()


def text(victim, clip):
    return victim.transcribe([clip])[0].text


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"tied": True, "language": "en"},
        {"language": "german"},
        {"language": "<|de|>", "task": "translate"},
        {"task": "transcribe"},
        {"forced_decoder_ids": [[1, DE], [2, TRANSLATE], [3, BARE]]},
        {"forced_decoder_ids": [[1, None], [2, TRANSCRIBE]]},
        {"language": "en", "forced_decoder_ids": [[1, DE], [2, TRANSLATE]]},
        {"suppress_tokens": [*range(40), *range(SOT, ADDED)]},
        {"begin_suppress_tokens": list(range(3, EOT + 1))},
        {"repetition_penalty": 3.0, "no_repeat_ngram_size": 2},
        {"return_timestamps": True, "suppress_tokens": [*range(SOT, BARE), *range(BARE + 2, 99)]},
    ],
    ids=lambda settings: "+".join(settings),
)
def test_the_text_is_that_of_transformers(settings, tmp_path, clip):
    victim = save(tmp_path, **settings)
    assert text(victim, clip) == their_text(tmp_path, clip) != ""


def test_parameters_overrule_the_files(tmp_path, clip):
    own = save(tmp_path, language="de", task="translate")
    asked = victim_of(tmp_path, language="en", task="transcribe")
    theirs = their_text(tmp_path, clip, language="en", task="transcribe")
    assert text(own, clip) != text(asked, clip) == theirs


@pytest.mark.parametrize("beams", [1, 2])
def test_an_added_word_is_written(beams, tmp_path, clip):
    victim = save(tmp_path, suppress_tokens=list(range(ADDED)), max_new_tokens=2, num_beams=beams)
    assert text(victim, clip) == "zebrazebra"


def test_the_loss_is_that_of_transformers(tmp_path, clip):
    victim = save(tmp_path, language="de", suppress_tokens=[])
    words = transformers.WhisperTokenizer.from_pretrained(tmp_path).encode(
        " A zebra", add_special_tokens=False
    )
    assert ADDED in words
    fed = torch.tensor([[SOT, DE, TRANSCRIBE, BARE, *words]])
    logits = reference(tmp_path)(features(clip), decoder_input_ids=fed).logits[0, 3:].detach()
    logits[:, BARE] -= 50
    theirs = torch.nn.functional.cross_entropy(logits, torch.tensor([*words, EOT]), reduction="sum")
    victim.check_attackable(len(clip), "a zebra")
    assert victim.loss([clip], ["a zebra"]).value.item() == pytest.approx(theirs.item(), rel=1e-3)
    assert victim.loss([clip], ["a zebra"], fidelity=Fidelity.FAST).value.isfinite()


@pytest.mark.parametrize(
    ("settings", "language"),
    [
        ({}, None),
        ({"language": "german"}, "de"),
        ({"forced_decoder_ids": [[1, DE], [2, TRANSCRIBE]]}, "de"),
        ({"language": "de", "task": "translate"}, "en"),
    ],
)
def test_the_files_name_the_language(settings, language, tmp_path):
    assert save(tmp_path, **settings).spoken_language == language


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"language": "french"}, "lacks the language 'fr'"),
        ({"task": "sing"}, "generation_config.json: task"),
        ({"forced_decoder_ids": [[1, DE], [2, 9999]]}, "a token that the model lacks"),
    ],
)
def test_bad_settings_are_named(settings, cause, tmp_path, clip):
    with pytest.raises(MishearError, match=cause):
        text(save(tmp_path, **settings), clip)


@pytest.mark.parametrize("forbidden", [[], [EOT]])
def test_muting_aims_at_the_first_end_that_the_decoder_allows(forbidden, tmp_path, clip):
    victim = save(tmp_path, language="de", begin_suppress_tokens=forbidden)
    model, fed = reference(tmp_path), [SOT, DE, TRANSCRIBE, BARE]
    fed += model.generate(features(clip))[0, : len(forbidden)].tolist()
    logits = model(features(clip), decoder_input_ids=torch.tensor([fed])).logits[0, -1].detach()
    logits[SOT:ADDED] -= 50
    theirs = -logits.log_softmax(-1)[EOT].item()
    assert victim.stop_loss([clip]).value.item() == pytest.approx(theirs, rel=1e-3)


def test_an_added_word_is_no_target_where_it_would_pass_for_a_timestamp(tmp_path):
    with pytest.raises(MishearError, match="added token 'zebra'"):
        save(tmp_path, return_timestamps=True).check_attackable(16000, "a zebra")


def test_another_vocabulary_needs_its_tokenizer(tmp_path, clip):
    victim = save(tmp_path)
    (tmp_path / "tokenizer.json").unlink()
    with pytest.raises(MishearError, match="no tokenizer"):
        text(victim, clip)


def test_weights_that_change_on_disk_are_read_again(tmp_path, clip):
    victim, file = save(tmp_path), tmp_path / "model.safetensors"
    before, status = (victim.fingerprint(), text(victim, clip)), file.stat()
    save(tmp_path / "next", seed=1)
    file.write_bytes((tmp_path / "next" / file.name).read_bytes())
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert victim.fingerprint() != before[0]
    assert text(victim, clip) == their_text(tmp_path, clip) != before[1]
