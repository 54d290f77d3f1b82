"""Operators that take more on the host than a call of their CPU kernel."""

import torch
from torch.nn import functional


def with_gradient(function, x, *rest):
    x = x.clone().requires_grad_()
    y = function(x, *rest)
    return y.cpu(), torch.autograd.grad(y.square().sum(), x)[0].cpu()


def assert_same(function, *tensors):
    torch.testing.assert_close(
        with_gradient(function, *(each.cuda() for each in tensors)),
        with_gradient(function, *tensors),
        atol=1e-4,
        rtol=1e-4,
    )


torch.manual_seed(0)
x = torch.randn(2, 6, 9)
assert_same(lambda x, w: functional.rms_norm(x, w.shape, w), x, torch.randn(9))
assert_same(lambda x, w: functional.conv1d(x, w, groups=6), x, torch.randn(12, 1, 4))

a = x[0].half()
product = torch.mm(a.cuda(), a.cuda().T, out_dtype=torch.float32)
torch.testing.assert_close(product.cpu(), a.float() @ a.float().T)

assert sorted(torch.randperm(7, device="cuda").tolist()) == list(range(7))

# With a beta of 0, the unwritten tensor is not read, whatever the others' layouts do to rounding.
for rows in range(2, 40):
    total = torch.empty(5, 2, device="cuda")
    a, b = torch.randn(rows, 5).cuda(), torch.randn(2, 2 * rows).cuda().T[:rows]
    assert torch.addmm(total, a.T, b, beta=0, out=total).sum().isfinite()
