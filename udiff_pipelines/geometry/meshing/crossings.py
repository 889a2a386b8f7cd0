"""Which grid edges cross the surface."""

import numpy as np

from .band import Band
from .kernel import kernel
from .signs import agreeing_signs

P = {"conv": 0.7, "smooth": 0.01, "same": 3.0, "K": 10, "seam": 0.5, "mend": 8, "deep": 1.8, "high": 1.0}


def find_sides(band: Band, label: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """(N,) signs of the nodes' sides."""
    starts, ends = np.empty((2, band.ahead.size), np.int32)
    votes = np.empty(band.ahead.size, np.float32)
    wall = np.clip(1 - band.convexity / P["conv"], 0, 1) * P["K"] ** 0.5
    label = np.arange(len(wall), dtype=np.int32) if label is None else label
    count = _vote(band.ahead, band.normal, band.planarity, wall, P["smooth"], P["same"], label, starts, ends, votes)
    signs = agreeing_signs(starts[:count], ends[:count], votes[:count], len(label))[label]
    return signs, band.edges_across(signs)


def rooms(band: Band, rise: np.ndarray, spacing: float) -> np.ndarray | None:
    room = band.label(rise > P["high"])
    deep = np.flatnonzero(np.bincount(room[rise > min(max(P["deep"], 0.012 / spacing), 2.7)]))
    if len(deep) < 2:
        return None
    shape = band.label(np.ones(len(room), bool))
    is_closed = np.bincount(shape[deep], minlength=len(room)) > 1
    return np.where(is_closed[shape], room, np.arange(len(room), dtype=np.int32))


def mend_seams(band: Band, rise: np.ndarray, crossed: np.ndarray) -> bool:
    seams = band.ends_of(crossed & band.edges_between(band.convexity < P["seam"]))
    if not seams.any():
        return False
    core = band.grow(seams, int(P["mend"]) - 2)
    around = band.grow(core, 2)
    patch = band.part(around)
    changes = (find_sides(patch)[1] != crossed[around]) & (patch.ahead >= 0)
    label = patch.label(np.ones(len(changes), bool))
    changed = patch.ends_of(changes) & (rise[around] < 0.5)
    misfits = np.bincount(label, changed & ~core[around])
    fits = (misfits <= 2) & (np.bincount(label, changed) > 0)
    crossed[around] ^= changes & fits[label, None]
    return bool(fits.any())


@kernel
def _vote(
    ahead: np.ndarray,
    normal: np.ndarray,
    planarity: np.ndarray,
    wall: np.ndarray,
    smooth: float,
    same: float,
    label: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    votes: np.ndarray,
) -> int:
    count = 0
    for node in range(len(ahead)):
        for axis in range(3):
            other = ahead[node, axis]
            if other >= 0 and label[node] != label[other]:
                alignment = 0.0
                for k in range(3):
                    alignment += normal[node, k] * normal[other, k]
                starts[count], ends[count] = label[node], label[other]
                votes[count] = (
                    alignment**3 * (same if alignment > 0 else 1) * planarity[node] * planarity[other]
                    + wall[node] * wall[other]
                    + smooth
                )
                count += 1
    return count
