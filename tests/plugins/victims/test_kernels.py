import pytest
import torch
import torch.nn.functional as F

from mishear import fast_dtype
from mishear_plugins.victims.kernels import Dense, attend, convolution, windows
from mishear_plugins.victims.whisper.context import draw_padding

TOLERANCE = {torch.float32: 1e-4, torch.bfloat16: 0.15}


def draw(*shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(sum(shape)))


def assert_same(ours, reference, inputs, dtype):
    inputs = [tensor.requires_grad_() for tensor in inputs]
    results = ours(*(tensor.to(dtype) for tensor in inputs)).float(), reference(*inputs)
    gradients = [torch.autograd.grad(r, inputs, draw(*r.shape)) for r in results]
    for mine, theirs in [results, *zip(*gradients, strict=True)]:
        torch.testing.assert_close(mine, theirs, atol=TOLERANCE[dtype], rtol=TOLERANCE[dtype])


@pytest.fixture(params=TOLERANCE)
def dtype(request):
    if request.param == torch.bfloat16 and fast_dtype(torch.device("cpu")) != torch.bfloat16:
        pytest.skip("this processor has no bf16")
    return request.param


def test_dense_is_a_linear_layer(dtype):
    weight, bias = draw(24, 16) / 4, draw(24)
    layer = Dense(weight, bias, dtype)
    assert_same(layer, lambda x: F.linear(x, weight, bias), [draw(2, 5, 16)], dtype)


def test_attention_adds_each_keys_bias(dtype):
    bias = draw(2, 9)
    assert_same(
        lambda q, k, v: attend(q, k, v, bias.to(dtype)),
        lambda q, k, v: (q @ k.mT + bias[:, None, None]).softmax(-1) @ v,
        [draw(2, 3, 7, 8) / 3, draw(2, 3, 9, 8), draw(2, 3, 9, 6)],
        dtype,
    )


@pytest.mark.parametrize(("size", "stride"), [(3, 1), (3, 2), (10, 5), (2, 2)])
def test_windows_make_a_convolution(size, stride):
    layer = torch.nn.Conv1d(4, 6, size, stride)
    dense = convolution(layer, torch.float32)
    assert_same(
        lambda x: dense(windows(x, size, stride)),
        lambda x: layer(x.mT).mT,
        [draw(2, 37, 4)],
        torch.float32,
    )


def test_drawn_positions_stand_for_all_the_padding():
    for first in [*range(16, 1500, 16), 1499, 1500]:
        positions, widths = draw_padding(first, 1500, seed=first)
        ends = first + widths.cumsum()
        assert widths.sum() == 1500 - first
        assert ((ends - widths <= positions) & (positions < ends))[widths > 0].all()
        assert positions.max() < 1500
