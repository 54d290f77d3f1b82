"""A user's tests of Triton kernels. Their names say what warpfuzz should make of them."""

import ctypes

import pytest
import torch
import triton
import triton.language as tl


@triton.jit
def scale(x, y, loads, stores, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + i, mask=i < loads)
    tl.store(y + i, 2 * value, mask=i < stores)


def doubled(x, loads=0, stores=0):
    y = torch.empty_like(x)
    scale[(2,)](x, y, len(x) + loads, len(x) + stores, 64)
    return y


@pytest.fixture
def x():
    return torch.randn(100, device="cuda")


def test_passes_with_layer_norm_summed_in_float32():
    x = torch.tensor([-1.0, 1.0], device="cuda").repeat(1000, 1).bfloat16()
    weight = torch.ones(2, device="cuda", dtype=x.dtype, requires_grad=True)
    torch.nn.functional.layer_norm(x, (2,), weight).sum().backward()
    assert weight.grad.tolist() == [-1000, 1000]


def test_passes(x):
    torch.testing.assert_close(doubled(x), 2 * x)


def test_out_of_bounds(x):
    torch.testing.assert_close(doubled(x, loads=1), 2 * x)


@pytest.mark.xfail
def test_out_of_bounds_though_expected_to_fail(x):
    assert doubled(x, loads=1).sum() == 0


def test_uninitialized(x):
    doubled(x, stores=-1).sum().item()


def test_uninitialized_through_a_copy(x):
    torch.equal(torch.cat([doubled(x, stores=-1), x]).isnan(), torch.zeros(200).cuda())


def test_passes_if_the_unwritten_part_is_dropped(x):
    y = doubled(x, stores=-1)
    assert torch.equal(y[:-1], 2 * x[:-1])
    y = torch.where(torch.arange(100, device="cuda") < 99, y.half(), 0)
    assert y.isfinite().all()
    buffer = torch.empty(4, 3, device="cuda")
    buffer[torch.tensor([1, 2])] = 1.0
    assert buffer[1:3].sum() == 6
    buffer.cpu()


def test_stream():
    x = torch.randn(100, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        doubled(x)


def test_passes_once_the_streams_are_ordered():
    x = torch.randn(100, device="cuda")
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        y = doubled(x)
    torch.cuda.current_stream().wait_stream(side)
    assert torch.equal(y, 2 * x)


def test_passes_in_a_graph(x):
    doubled(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = doubled(x)
    x.fill_(3)
    graph.replay()
    assert y.tolist() == [6] * 100


def test_passes_with_one_tuned_configuration(x):
    configs = [triton.Config({"BLOCK": 128 << i}) for i in range(8)]
    tuned = triton.autotune(configs, key=[])(scale)
    y = torch.empty_like(x)
    tuned[(1,)](x, y, 100, 100)
    assert tuned.best_config is configs[0]
    assert torch.equal(y, 2 * x)


def test_passes_with_a_configurations_hook_before_it_compiles(x):
    calls = []
    configs = [triton.Config({"BLOCK": n}, pre_hook=calls.append) for n in (128, 256)]
    triton.autotune(configs, key=[])(scale)[(1,)](x, torch.empty_like(x), 100, 100)
    assert [each["BLOCK"] for each in calls] == [128, 128]


def test_passes_with_a_cublas_that_is_looked_up():
    library = ctypes.CDLL("libcublasLt.so.13")
    handle = ctypes.c_void_p()
    assert library.cublasLtCreate(ctypes.byref(handle)) == 0
    assert library.cublasLtDestroy(handle) == 0


def test_passes_with_seeded_random_numbers():
    torch.manual_seed(1)
    first, second = torch.rand(8, device="cuda"), torch.rand(8, device="cuda")
    torch.manual_seed(1)
    assert torch.equal(torch.rand(8, device="cuda"), first)
    assert not torch.equal(first, second)


def test_passes_with_pytorchs_own_operators():
    def run(device):
        torch.manual_seed(0)
        x = torch.randn(2, 3, 6, 6).to(device).requires_grad_()
        y = torch.nn.Conv2d(3, 4, 3).to(device)(x)
        y = torch.nn.BatchNorm2d(4).to(device)(y)
        y = torch.nn.functional.scaled_dot_product_attention(y, y, y, is_causal=True)
        out = torch.empty(0, device=device)
        torch.cumsum(y.detach().transpose(1, 3), 0, out=out)
        y.half().softmax(-1, dtype=torch.float32).topk(2).values.sum().backward()
        return [t.cpu() for t in (out, x.grad, x.flatten()[::5].gt(0).nonzero())]

    torch.testing.assert_close(run("cuda"), run("cpu"), atol=1e-3, rtol=1e-3)


def test_passes_with_numbers_for_tensors():
    def run(x):
        results = ((x >> 3) & 1, 6 | x, x % 5, x.fmod(2.5), x.clone().bitwise_xor_(255))
        return [each.cpu() for each in results]

    x = torch.arange(40, dtype=torch.uint8)
    torch.testing.assert_close(run(x.cuda()), run(x))


def test_unjudged(x):
    torch.batch_norm_stats(x.view(10, 10), 1e-5)
