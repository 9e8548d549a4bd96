"""Loads openai-whisper's own model from a size, a hub name, a folder or an OpenAI checkpoint."""

from __future__ import annotations

import json
import re
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from mishear import MishearError, user_path
from mishear_plugins.victims.weights import model_folder, until_changed
from mishear_plugins.victims.whisper.origin import is_stock_copy

if TYPE_CHECKING:
    import torch
    from whisper.model import Whisper

_HUB_SIZES = {
    **{
        size + suffix: size + suffix
        for size in ("tiny", "base", "small", "medium")
        for suffix in ("", ".en")
    },
    **{size: size for size in ("large-v2", "large-v3", "large-v3-turbo")},
    "large-v1": "large",
    "large": "large-v3",
    "turbo": "large-v3-turbo",
}

_EMBEDDING, _OUTPUT = "decoder.token_embedding.weight", "proj_out.weight"

_DIMENSIONS = {
    "n_mels": "num_mel_bins",
    "n_audio_ctx": "max_source_positions",
    "n_audio_state": "d_model",
    "n_audio_head": "encoder_attention_heads",
    "n_audio_layer": "encoder_layers",
    "n_vocab": "vocab_size",
    "n_text_ctx": "max_target_positions",
    "n_text_state": "d_model",
    "n_text_head": "decoder_attention_heads",
    "n_text_layer": "decoder_layers",
}

_RENAMES = {
    r"^model\.": "",
    r"\.layers\.": ".blocks.",
    r"^encoder\.layer_norm": "encoder.ln_post",
    r"^decoder\.layer_norm": "decoder.ln",
    r"embed_positions\.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
    "final_layer_norm": "mlp_ln",
    "_layer_norm": "_ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
}


def locate(name: str) -> Path:
    if name.lower() in _HUB_SIZES:
        return model_folder(f"openai/whisper-{_HUB_SIZES[name.lower()]}")
    path = user_path(name)
    if path.is_file():
        return path.absolute()
    if not path.exists() and "/" not in name and path.suffix != ".pt":
        (nearest,) = get_close_matches(name, _HUB_SIZES, n=1, cutoff=0)
        raise MishearError(f"unknown Whisper model {name!r}; did you mean {nearest!r}?")
    return model_folder(name)


def is_tuned(name: str) -> bool:
    """Whether the model's own files say how to decode it, and not openai-whisper."""
    if name.lower().removeprefix("openai/whisper-") in _HUB_SIZES:
        return False
    path = locate(name)
    return path.is_dir() and not is_stock_copy(path)


@until_changed
def load_model(path: Path, device: torch.device) -> Whisper:
    """The model in fp32, frozen. On the meta device it has shapes, and takes no memory."""
    import torch
    from whisper.model import ModelDimensions, Whisper

    class WithoutRandomWeights(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):  # type: ignore[no-untyped-def]
            if getattr(func, "__module__", None) == "torch.nn.init":
                return None
            return func(*args, **(kwargs or {}))

    try:
        if path.is_file():
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
            dimensions, weights = checkpoint["dims"], checkpoint["model_state_dict"]
        else:
            dimensions, weights = _read_hub_folder(path)
        with WithoutRandomWeights():
            model = Whisper(ModelDimensions(**dimensions))
        placed = {key: value.to(device, torch.float32) for key, value in weights.items()}
        if (output := placed.pop(_OUTPUT, None)) is not None:
            inputs = placed.setdefault(_EMBEDDING, output)
        for key, weight in model.named_parameters():
            if ".mlp." in key:  # A distilled model's may have any width.
                weight.data = weight.new_empty(placed[key].shape)
        model.load_state_dict(placed, assign=True)
        if output is not None and (device.type == "meta" or not torch.equal(output, inputs)):
            _untie(model.decoder.token_embedding, output)
    except MishearError:
        raise
    except Exception as error:
        raise MishearError(
            f"{path} is not a Whisper model that loads safely ({type(error).__name__})"
        ) from error
    return model.requires_grad_(False).eval().to(device)


def _untie(embedding: torch.nn.Embedding, output: torch.Tensor) -> None:
    """Stock Whisper calls this layer to read tokens, and multiplies by its `weight` to write."""
    inputs = embedding.weight.detach()
    embedding.forward = inputs.__getitem__  # type: ignore[assignment]
    embedding.weight.data = output.view_as(inputs)


def _read_hub_folder(folder: Path) -> tuple[dict[str, int], dict[str, torch.Tensor]]:
    from safetensors.torch import load_file

    config = json.loads((folder / "config.json").read_bytes())
    weights = {}
    for file in sorted(folder.glob("*.safetensors")):
        for key, value in load_file(file).items():
            for pattern, replacement in _RENAMES.items():
                key = re.sub(pattern, replacement, key)
            weights[key] = value
    if (activation := config.get("activation_function", "gelu")) != "gelu":
        raise MishearError(f"{folder} has the activation {activation}, where Whisper has gelu")
    if not config.get("tie_word_embeddings", True) and _OUTPUT not in weights:
        raise MishearError(f"{folder} has an untied output layer, but lacks {_OUTPUT}")
    return {ours: config[theirs] for ours, theirs in _DIMENSIONS.items()}, weights
