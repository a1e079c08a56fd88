"""Gives the projector its gradients in PyTorch. `Projector` uses this by itself when it is given a tensor."""

from typing import Any

import torch

from ._errors import InputError
from ._projector import Projector


class Projection(torch.autograd.Function):  # type: ignore[misc]
    """`Projection.apply(tensor, projector, adjoint, stream)` is linear, so each direction is the other's gradient."""

    @staticmethod
    def forward(given: torch.Tensor, projector: Projector, adjoint: bool, stream: int | None) -> torch.Tensor:
        if given.dtype in (torch.float16, torch.bfloat16):
            given = given.float()  # Mixed precision hands these to any layer.
        return projector._apply(adjoint, given, None, stream)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
        _, context.projector, context.adjoint, _ = inputs

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None, None, None]:
        return Projection.apply(gradient, context.projector, not context.adjoint, None), None, None, None

    @staticmethod
    def jvp(context: Any, tangent: torch.Tensor, *others: None) -> torch.Tensor:
        return Projection.apply(tangent, context.projector, context.adjoint, None)

    @staticmethod
    def vmap(info: Any, axes: tuple[int, ...], given: torch.Tensor, *others: Any) -> tuple[torch.Tensor, int]:
        return Projection.apply(given.movedim(axes[0], 0), *others), 0


def refuse_lost_gradient(given: torch.Tensor, out: Any) -> None:
    if torch.is_grad_enabled() and (given.requires_grad or getattr(out, "requires_grad", False)):
        raise InputError("no gradient can pass through out. Leave it out, or use torch.no_grad()")
