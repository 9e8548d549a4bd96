import re

import pytest
import torch
import torch.nn.functional as F

from mishear import fast_dtype
from mishear_plugins.victims import kernels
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


@pytest.mark.parametrize("stored", [torch.float32, torch.float16])
def test_dense_is_a_linear_layer(dtype, stored):
    weight, bias = (draw(24, 16) / 4).to(stored).float(), draw(24)
    layer = Dense(weight, bias, dtype)
    assert_same(layer, lambda x: F.linear(x, weight, bias), [draw(2, 5, 16)], dtype)


on_x86 = pytest.mark.skipif(not kernels._IS_X86, reason="the private kernels are used on x86 alone")


@on_x86
@pytest.mark.parametrize(
    "schema",
    [
        "mkldnn::_linear_pointwise(Tensor X, Tensor W, Tensor? B, str attr, Scalar?[] scalars,"
        " str? algorithm) -> Tensor Y",
        "mkldnn::_reorder_linear_weight(Tensor self, int? batch_size=None) -> Tensor Y",
        "quantized::linear_prepack_fp16(Tensor W, Tensor? B=None) -> Packed W_prepack",
        "quantized::linear_dynamic_fp16(Tensor X, Packed W_prepack) -> Tensor Y",
        "quantized::linear_unpack_fp16(Packed W_prepack) -> (Tensor W_origin, Tensor? B_origin)",
    ],
    ids=lambda schema: schema.partition("(")[0],
)
def test_torch_still_has_the_private_operators(schema):
    library, name = schema.partition("(")[0].split("::")
    advice = f"torch {torch.__version__} changed {library}::{name}, which victims/kernels.py calls"
    operator = getattr(getattr(torch.ops, library), name, None)
    assert operator, advice
    found = re.sub(r"__torch__\S+", "Packed", str(operator.default._schema))
    assert found == schema, advice


@on_x86
@pytest.mark.parametrize("halved", [False, True])
@pytest.mark.filterwarnings("error")
def test_packed_weights_keep_full_precision(halved):
    weight = draw(40, 300).half().float() if halved else draw(40, 300)
    packed, rows = Dense(weight, None, torch.float32).product, draw(7, 300) * 1e-9
    assert packed.halved == halved
    assert torch.equal(packed.transposed(torch.eye(40)), weight)
    error = packed(rows) - rows.double() @ weight.double().T
    assert error.abs().max() < 1e-13, f"torch {torch.__version__} rounds what kernels.py multiplies"


@pytest.mark.parametrize("avx512", [False, True])
def test_every_kernel_for_a_long_window_is_attention(avx512, monkeypatch):
    monkeypatch.setattr(kernels, "_HAS_AVX512", avx512)
    query, key, value = draw(2, 3, 500, 8), draw(2, 3, 9, 8), draw(2, 9, 3, 8).transpose(1, 2)
    with torch.no_grad():
        torch.testing.assert_close(attend(query, key, value), (query @ key.mT).softmax(-1) @ value)


@pytest.mark.parametrize("queries", [7, 500])
def test_attention_adds_each_keys_bias(dtype, queries):
    if queries > 7 and dtype != torch.float32:
        pytest.skip("bf16 has one kernel for every length")
    bias = draw(2, 9)
    assert_same(
        lambda q, k, v: attend(q, k, v, bias.to(dtype)),
        lambda q, k, v: (q @ k.mT + bias[:, None, None]).softmax(-1) @ v,
        [draw(2, 3, queries, 8) / 3, draw(2, 3, 9, 8), draw(2, 3, 9, 6)],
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
