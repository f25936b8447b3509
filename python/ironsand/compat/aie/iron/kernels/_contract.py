"""What a kernel promises, from which an elementwise operator gets its reference and tolerance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any


class Param:
    """The role of a scalar argument."""


class KernelContract:
    """`roles` has `In`, `Out` or `Param` for each argument, and `parameter_bindings` fixes some.

    `reference` takes the inputs and the unbound scalars. `setup` makes a kernel to call first. Any
    other keyword describes the kernel to tools that are not built, and is kept as an attribute.
    """

    def __init__(
        self,
        *,
        roles: Sequence[type],
        parameter_bindings: Sequence[tuple[int, Any]] = (),
        reference: Callable[..., Any] | None = None,
        tolerance: Any = None,
        setup: Callable[[], Any] | None = None,
        **remarks: Any,
    ) -> None:
        self.roles, self.parameter_bindings = tuple(roles), tuple(parameter_bindings)
        self.reference, self.tolerance, self.setup = reference, tolerance, setup
        vars(self).update(remarks)
