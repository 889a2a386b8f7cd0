"""How this package compiles its loops."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` for a function that releases the GIL, and is compiled once for each installation."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(function, cache=True, nogil=True, **options)
        except RuntimeError:  # Neither the package's folder nor the user's cache can be written, as in some containers.
            return numba.njit(function, nogil=True, **options)

    return decorate
