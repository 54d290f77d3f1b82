"""flash-linear-attention, which these need as well as PyTorch. Its package is fla-core."""

import torch
from fla.modules.norm.layernorm import group_norm
from fla.modules.token_shift.ops import token_shift
from fla.ops.utils import mean_pooling


def fla_shift_empty_sequence():
    x, cache = torch.zeros(1, 1, 1, device="cuda"), torch.full((2, 1), 7.0).cuda()
    offsets = torch.tensor([0, 0, 1], device="cuda")
    assert token_shift(x, offsets, cache, output_cache=True)[1][0] == 7


def fla_shift_many_batches():
    assert token_shift(torch.ones(65536, 1, 1, device="cuda")).eq(-1).all()


def fla_pooling_many_heads():
    assert mean_pooling(torch.ones(2048, 1, 32, 1, device="cuda"), 16).eq(1).all()


def fla_norm_no_rows():
    weight = torch.ones(32, device="cuda", requires_grad=True)
    x = torch.zeros(0, 32, device="cuda")
    group_norm(x, weight, None, num_groups=2).sum().backward()
    assert not weight.grad.any()
