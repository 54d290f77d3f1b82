"""Code that Triton's compiler makes of a correct kernel."""

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def product(a, b, c, depth):
    sums = tl.zeros((128, 128), tl.float32)
    for k in range(0, depth, 32):
        sums = tl.dot(a.load([0, k]), b.load([k, 0]), sums)
    c.store([0, 0], sums)


def triton_operand_reused():
    """It needs a B200."""
    a, b = (torch.randint(4, shape).float() for shape in ((128, 256), (256, 128)))
    c = torch.empty(128, 128, device="cuda")
    tiles = ((a.cuda(), [128, 32]), (b.cuda(), [32, 128]), (c, [128, 128]))
    product[(1,)](
        *(TensorDescriptor.from_tensor(*each) for each in tiles), 256, num_stages=2
    )
    assert c.cpu().equal(a @ b)


@triton.jit
def linear_attention(q, k, v, out, chunks):
    tile = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
    state = tl.zeros((64, 64), tl.float32)
    for chunk in range(chunks):
        at = chunk * 4096 + tile
        queries, keys = tl.load(q + at), tl.trans(tl.load(k + at))
        values = tl.load(v + at)
        within = tl.dot(tl.dot(queries, keys).to(values.dtype), values)
        tl.store(out + at, within + tl.dot(queries, state.to(values.dtype)))
        state = tl.dot(keys, (values * 0.5).to(values.dtype), state * 0.5)


def triton_stage_refilled():
    """It needs a B200."""
    q, k, v = (torch.randint(2, (3, 64, 64)).half() for _ in range(3))
    out = torch.empty(3, 64, 64, device="cuda")
    linear_attention[(1,)](q.cuda(), k.cuda(), v.cuda(), out, 3, num_stages=2)
    assert out[0].cpu().equal(q[0].float() @ k[0].float().T @ v[0].float())
