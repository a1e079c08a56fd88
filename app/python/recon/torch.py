"""Gives the projector its gradients in PyTorch. `Projector` uses this by itself when it is given a tensor."""

from typing import Any

import torch

from ._errors import InputError
from ._projector import Projector


class Projection(torch.autograd.Function):  # type: ignore[misc]
    """`Projection.apply(tensor, projector, adjoint, stream)` is linear, so each direction is the other's gradient."""

    @staticmethod
    def forward(given: torch.Tensor, projector: Projector, adjoint: bool, stream: int | None) -> torch.Tensor:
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


@torch.compiler.disable  # type: ignore[untyped-decorator]
def project_tensor(projector: Projector, adjoint: bool, given: Any, out: Any, stream: int | None) -> Any:
    """The argument or `out` is a tensor."""
    if getattr(given, "dtype", None) in (torch.float16, torch.bfloat16):
        given = given.float()  # Mixed precision hands these to any layer.
    if out is None:
        return Projection.apply(given, projector, adjoint, stream)
    if torch.is_grad_enabled() and any(getattr(array, "requires_grad", False) for array in (given, out)):
        raise InputError("no gradient can pass through out. Leave it out, or use torch.no_grad()")
    if isinstance(out, torch.Tensor):
        torch.autograd.graph.increment_version(out)  # A graph that has saved the old values then refuses them.
    return projector._apply(adjoint, given, out, stream)
