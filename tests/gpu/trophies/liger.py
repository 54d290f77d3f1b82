"""Liger-Kernel, which these need as well as PyTorch."""

import torch
import torch.nn.functional as F
from liger_kernel.ops.experimental.embedding import LigerEmbeddingFunction
from liger_kernel.transformers.functional import (
    liger_cross_entropy,
    liger_fused_linear_score_centering,
    liger_multi_token_attention,
    liger_softmax,
)
from liger_kernel.transformers.group_norm import LigerGroupNorm


def liger_group_variance():
    x = 1000 + torch.arange(64, device="cuda").view(16, 1, 4) / 1000
    assert not LigerGroupNorm(1, 1).cuda()(x).isnan().any()


def liger_group_half():
    norm = LigerGroupNorm(1, 1).cuda().half()
    torch.nn.init.constant_(norm.weight, 8)
    x = torch.tensor([[[8.0, 16, 32]]]).half().cuda().requires_grad_()
    norm(x).backward(torch.tensor([[[1e4, 0, 0]]]).half().cuda())
    assert x.grad.isfinite().all()


def liger_group_offset():
    x = torch.zeros(9 << 19, 2, 256, dtype=torch.half, device="cuda")
    assert not LigerGroupNorm(2, 2).cuda().half()(x)[-1].any()


def liger_embedding_offset():
    indices = torch.zeros(9 << 21, dtype=torch.long, device="cuda")
    weight = torch.ones(1, 128, dtype=torch.half, device="cuda")
    assert LigerEmbeddingFunction.apply(weight, indices)[-1].eq(1).all()


def liger_strided_logits():
    x = torch.zeros(3, 2, device="cuda").t().requires_grad_()
    labels = torch.tensor([0, 1], device="cuda")
    (expected,) = torch.autograd.grad(F.cross_entropy(x, labels), x)
    (got,) = torch.autograd.grad(liger_cross_entropy(x, labels), x)
    torch.testing.assert_close(got, expected)


def liger_masked_block():
    x = torch.full((1, 32769), -torch.inf, device="cuda")
    x[0, -1] = 0
    assert liger_cross_entropy(x, torch.tensor([32768], device="cuda")) == 0


def liger_softmax_masked_block():
    x = torch.full((1, 65537), -torch.inf, device="cuda")
    x[0, -1] = 0
    assert liger_softmax(x)[0, -1] == 1


def liger_mask_many_batches():
    scores = torch.zeros(65536, 1, 1, 1, device="cuda")
    assert liger_multi_token_attention(scores, scores[:1] + 1).eq(1).all()


def liger_mask_offset():
    scores = torch.zeros(9 << 10, 1, 512, 512, dtype=torch.half, device="cuda")
    weight = torch.ones(1, 1, 1, 1, dtype=torch.half, device="cuda")
    assert liger_multi_token_attention(scores, weight)[-1, 0, 0, 0] == 1


def liger_score_race():
    with torch.device("cuda"):
        x, weight = torch.randn(1, 64, 8).requires_grad_(), torch.randn(129, 8)
        tokens, ones = torch.zeros(1, 64, dtype=torch.long), torch.ones(1, 64)
        top = torch.arange(0, 128, 8).repeat(1, 64, 1)
        sampled = (-ones, top, torch.full(top.shape, -4.0))
    losses = {
        liger_fused_linear_score_centering(
            x, weight, tokens, ones, ones[0, :1], *sampled
        )[0].item()
        for _ in range(20)
    }
    assert len(losses) == 1
