"""A Hugging Face CTC model on the fast kernels, with its own feature extractor and tokenizer."""

from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
import transformers
from torch import Tensor, nn

from mishear import SAMPLE_RATE, MishearError
from mishear_plugins.victims.kernels import Dense, convolution, windows
from mishear_plugins.victims.weights import loading, until_changed


class _Convolution(nn.Module):
    def __init__(self, layer: nn.Conv1d, dtype: torch.dtype) -> None:
        super().__init__()
        self.dense = convolution(layer, dtype)
        self.size, self.stride = layer.kernel_size[0], layer.stride[0]

    def forward(self, channels: Tensor) -> Tensor:
        frames = channels.squeeze(0).T
        count = (len(frames) - self.size) // self.stride + 1
        # oneDNN keeps nearly a megabyte of code for each shape, so clips share 16 in an octave.
        spare = -len(frames) % (1 << max(len(frames).bit_length() - 5, 0))
        rows = windows(F.pad(frames, (0, 0, 0, spare)), self.size, self.stride)
        return self.dense(rows)[:count].T[None]


class _ChannelNorm(nn.Module):
    """A group norm with a group for each channel, which leaves each frame's channels together.

    An activation is ten times slower when its gradient comes back in another layout.
    """

    def __init__(self, layer: nn.GroupNorm) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, channels: Tensor) -> Tensor:
        frames, layer = channels.squeeze(0).T, self.layer
        scale, offset = layer.weight, layer.bias
        return F.batch_norm(frames, None, None, scale, offset, training=True, eps=layer.eps).T[None]


class Network:
    """Runs one clip at a time: many such models give other results on a padded clip."""

    def __init__(self, folder: Path, device: torch.device, dtype: torch.dtype) -> None:
        self.features, self.tokenizer = processor(folder)
        self.dtype = dtype
        self.model = _load_model(folder)
        # The tokenizer decodes, so its padding is the blank, whatever the model's config says.
        self.blank: int = self.tokenizer.pad_token_id
        self.model.requires_grad_(False).eval().to(device)
        # Only models on the raw waveform are known to call these layers, not read their weights.
        if self.takes_waveform and self.model.config.model_type != "wavlm":
            _replace_layers(self.model, dtype)
            # The file stays mapped, and so resident, while any weight still lies in it.
            for weight in self.model.parameters():
                weight.data = weight.clone()
        self.model.to(dtype)

    @property
    def takes_waveform(self) -> bool:
        return _takes_waveform(self.features)

    def logits(self, clip: Tensor) -> Tensor:
        """`(frames, vocabulary)`"""
        if not self.takes_waveform:
            inputs = self.features(
                clip.cpu().numpy(), sampling_rate=SAMPLE_RATE, return_tensors="pt"
            )
            return self.model(**inputs.to(clip.device)).logits[0]
        if self.features.do_normalize:
            clip = (clip - clip.mean()) / (clip.var(correction=0) + 1e-7).sqrt()
        return self.model(clip[None].to(self.dtype)).logits[0].float()


def _replace_layers(module: nn.Module, dtype: torch.dtype) -> None:
    for name, layer in module.named_children():
        if nn.utils.parametrize.is_parametrized(layer, "weight"):
            nn.utils.parametrize.remove_parametrizations(layer, "weight")
            layer.requires_grad_(False)
        if isinstance(layer, nn.Linear):
            setattr(module, name, Dense(layer.weight, layer.bias, dtype))
        elif isinstance(layer, nn.Conv1d):
            if (layer.groups, layer.padding, layer.dilation) == (1, (0,), (1,)):
                setattr(module, name, _Convolution(layer, dtype))
        elif isinstance(layer, nn.GroupNorm) and layer.num_groups == layer.num_channels:
            setattr(module, name, _ChannelNorm(layer))
        else:
            _replace_layers(layer, dtype)


@until_changed
def network(folder: Path, device: torch.device, dtype: torch.dtype) -> Network:
    return Network(folder, device, dtype)


@until_changed
def processor(folder: Path) -> tuple[Any, Any]:
    """The feature extractor and the tokenizer."""
    with loading(folder, "a CTC model"):
        features, tokenizer = (
            loader.from_pretrained(folder, trust_remote_code=False)
            for loader in (transformers.AutoFeatureExtractor, transformers.AutoTokenizer)
        )
    if features.sampling_rate != SAMPLE_RATE:
        raise MishearError(f"{folder} takes {features.sampling_rate} Hz audio, not {SAMPLE_RATE}")
    return features, tokenizer


def frame_count(folder: Path, samples: int) -> int | None:
    """How many frames a clip gives. None for a model that takes computed features."""
    if not _takes_waveform(processor(folder)[0]):
        return None
    return int(_outline(folder)._get_feat_extract_output_lengths(samples))


def _takes_waveform(features: Any) -> bool:
    return features.model_input_names[0] == "input_values"


@until_changed
def _outline(folder: Path) -> Any:
    """The model without its weights."""
    with loading(folder, "a CTC model"), torch.device("meta"):
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        return transformers.AutoModelForCTC.from_config(config, trust_remote_code=False)


def _load_model(folder: Path) -> Any:
    with loading(folder, "a CTC model"):
        model, report = transformers.AutoModelForCTC.from_pretrained(
            folder,
            trust_remote_code=False,
            use_safetensors=True,
            output_loading_info=True,
            dtype=torch.float32,
            attn_implementation="eager",
        )
    # Transformers fills these at random. Only the one used in training may be absent.
    if missing := sorted(key for key in report["missing_keys"] if "masked_spec" not in key):
        raise MishearError(f"{folder} is not a trained CTC model: it lacks {missing[0]}")
    return model
