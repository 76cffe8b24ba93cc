"""Dense operators whose gradients take fewer passes over memory than autograd's would."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional


class _Gram(Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor) -> Tensor:
        ctx.save_for_backward(features)
        return features.T @ features

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        (features,) = ctx.saved_tensors
        product: Tensor = features @ (grad + grad.T)
        return product


def gram(features: Tensor) -> Tensor:
    """Xᵀ X."""
    return _Gram.apply(features)


class _WeightedSum(Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, *parts: Tensor) -> Tensor:
        ctx.save_for_backward(weights, *parts)
        total = weights[0] * parts[0]
        for weight, part in zip(weights[1:], parts[1:], strict=True):
            total.addcmul_(weight, part)
        return total

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, ...]:
        weights, *parts = ctx.saved_tensors
        grad = grad.contiguous()
        for_weights = torch.stack([grad.flatten() @ part.flatten() for part in parts])
        return for_weights, *(weight * grad for weight in weights)


def weighted_sum(weights: Tensor, parts: Sequence[Tensor]) -> Tensor:
    """Σ weights[i] × parts[i]."""
    return _WeightedSum.apply(weights, *parts)


class _EluParts(Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, sizes: list[int]) -> tuple[Tensor, ...]:
        ctx.sizes, results = sizes, functional.elu_(features.detach())
        ctx.save_for_backward(results)
        return results.split(sizes)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None]:
        (results,) = ctx.saved_tensors
        slopes = results.clamp(max=0)  # less 1
        for part, grad in zip(slopes.split(ctx.sizes), grads, strict=True):
            torch.addcmul(grad, grad, part, out=part)
        return slopes, None


def elu_parts(features: Tensor, sizes: list[int]) -> tuple[Tensor, ...]:
    """`elu(features).split(sizes)`. It overwrites `features`."""
    return _EluParts.apply(features, sizes)


def select(features: Tensor, rows: Tensor | None) -> Tensor:
    """`features[rows]`, by the kernel whose gradient is repeatable on this device. None is all."""
    if rows is None:
        return features
    return features.index_select(0, rows) if features.is_cpu else features[rows]


class _Split(Function):
    @staticmethod
    def forward(
        ctx: Any, features: Tensor, rows: Tensor | None, few: Tensor
    ) -> tuple[Tensor, Tensor]:
        ctx.rows, ctx.few, ctx.shape = rows, few, features.shape
        return select(features, rows).view(-1, features.shape[1]), select(features, few)

    @staticmethod
    def backward(ctx: Any, grad: Tensor, of_few: Tensor) -> tuple[Tensor | None, ...]:
        if ctx.rows is None:
            total = grad.clone(memory_format=torch.contiguous_format)
        else:
            total = grad.new_zeros(ctx.shape).index_copy_(0, ctx.rows, grad)
        return total.index_add_(0, ctx.few, of_few), None, None


def select_twice(features: Tensor, rows: Tensor | None, few: Tensor) -> tuple[Tensor, Tensor]:
    """Two selections, each of distinct rows, that share one gradient buffer."""
    return _Split.apply(features, rows, few)
