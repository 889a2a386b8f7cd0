"""Single-sheet meshes from unsigned distance fields."""

import trimesh
from numpy.typing import ArrayLike

from .double_cover import cut_double_cover
from .pieces import finish
from .tracing import trace_valley
from .valley import NoSurfaceError, find_valley

__all__ = ["METHODS", "NoSurfaceError", "udf_to_mesh"]

METHODS = {"valley": trace_valley, "double_cover": cut_double_cover}


def udf_to_mesh(udf: ArrayLike, method: str = "valley") -> trimesh.Trimesh:
    """The surface of an unsigned distance field, as one manifold sheet in the unit frame, wound outward.

    Args:
        udf: (R, R, R) distances on the grid `linspace(-0.5, 0.5, R)`, indexed [x, y, z], with R up to 512. They may be
            truncated, blurred or noisy, and need not reach zero.
        method: "valley" follows the bottom of the field's valley. "double_cover" is the paper's method, which is
            slower and less accurate.

    Raises:
        NoSurfaceError: The field holds no surface.
        ValueError: The field has the wrong shape or size, is not finite, or is signed.
    """
    if method not in METHODS:
        raise ValueError(f"The meshing method must be one of {', '.join(METHODS)}, not {method!r}.")
    valley = find_valley(udf)
    return finish(*METHODS[method](valley), valley)
