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
