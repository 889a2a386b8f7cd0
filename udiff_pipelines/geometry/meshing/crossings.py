"""Which grid edges cross the surface.

Each edge votes on whether its ends are on the same side. The votes are settled all at once, by giving every node a
sign, so the crossings form a surface without pinholes. It runs on past the true borders, and is trimmed later.
"""

from dataclasses import dataclass

import numpy as np

from .band import Band
from .kernel import kernel
from .signs import agreeing_signs

# A sheet votes -1 for each edge through it. Votes for "same" are dearer, so that where three sheets meet and no signs
# fit, one sheet is left out whole, to be found later, and no false one is put in.
_ALIGNED_VOTE = 3.0
_WALL_VOTE = 10.0
_SMOOTHNESS_VOTE = 0.01
_WALL_CONVEXITY = 0.7

_ROOM_RISE = 1.0  # In voxels. No path this high passes through a sheet.
_ROOM_DEPTH = (1.8, 2.7)  # In voxels, the range of what counts as a room rather than a crevice.
_ROOM_RADIUS = 0.012  # The same in the unit frame, where it is in that range.
_POCKET_RISE = 1.0
_POCKET_SIZE = 1000
_POCKET_RATIO = 20
_MISFITS = 6  # Nodes on the sheet at which a patch may disagree with its surroundings.
_MENDING_SLACK = 0.5  # In a field more uneven than this, a seam is more likely a fault than a twist.
_SEAM_NODES = 10
_MENDING_PASSES = 3
_SEAM_STEPS = 8
_MENDED_STRAIN = 0.15


@dataclass(frozen=True)
class Crossings:
    """The edges of a band that cross the surface.

    Attributes:
        edges: (N, 3) which edges ahead of each node cross it.
        signs: (N,) the side that each node is on.
        twisted: Some seams were mended, so the signs swap sides across them.
    """

    edges: np.ndarray
    signs: np.ndarray
    twisted: bool

    def flip(self, band: Band, nodes: np.ndarray) -> Crossings:
        """The crossings with the nodes of an (N,) mask moved to the other side."""
        if not nodes.any():
            return self
        return Crossings(self.edges ^ band.edges_across(nodes), np.where(nodes, -self.signs, self.signs), self.twisted)


def find_crossings(band: Band, slack: float, ties: np.ndarray | None = None) -> Crossings:
    """Settle the votes. Each node takes the sign of the node that the (N,) `ties` name."""
    votes = np.zeros(band.ahead.shape, np.float32)
    wall = np.clip(1 - band.convexity / _WALL_CONVEXITY, 0, 1) * _WALL_VOTE**0.5
    wall *= np.clip(band.rise - 0.5, 0, 2)  # Low ground can be flat too, where a valley is blurred or doubled.
    _vote(band.ahead, band.normal, band.planarity, wall, votes)
    signs = _settle(band, votes, ties)
    edges = band.edges_across(signs > 0)
    if (pockets := _pockets(band, edges)).any():
        signs[pockets] *= -1
        edges = band.edges_across(signs > 0)
    return Crossings(edges, signs, slack < _MENDING_SLACK and ties is None and _mend_seams(band, votes, edges))


def _settle(band: Band, votes: np.ndarray, ties: np.ndarray | None = None) -> np.ndarray:
    """(N,) signs that fit the (N, 3) votes. An edge that leaves the band has no vote, so its far end doesn't matter."""
    starts, ends = np.arange(len(votes), dtype=np.int32).repeat(3), band.ahead.ravel()
    if ties is None:
        return agreeing_signs(starts, ends, votes.ravel(), len(votes))
    return agreeing_signs(ties[starts], ties[ends], votes.ravel(), len(votes))[ties]


def tie_rooms(band: Band, spacing: float) -> np.ndarray | None:
    """(N,) ties between the nodes in each room of a closed shape, so that no wing can pull its surface open."""
    nodes = np.arange(len(band.nodes), dtype=np.int32)
    room = band.label(band.rise > _ROOM_RISE)
    deep_rooms = np.flatnonzero(np.bincount(room[band.rise > np.clip(_ROOM_RADIUS / spacing, *_ROOM_DEPTH)]))
    if len(deep_rooms) < 2:
        return None
    shape = band.label(np.ones(len(nodes), bool))
    is_closed = np.bincount(shape[deep_rooms], minlength=len(nodes)) > 1
    return np.where(is_closed[shape], room, nodes) if is_closed.any() else None


def _pockets(band: Band, edges: np.ndarray) -> np.ndarray:
    """(N,) the nodes of small pockets of one sign that bulge out of the valley into a large space of the other.

    They form beside pinched folds, and trimming them would leave holes.
    """
    is_high = band.rise > _POCKET_RISE
    label = band.without(edges).label(is_high)
    size = np.bincount(label)
    starts, axes = np.divmod(np.flatnonzero(edges), 3)
    first, second = label[starts], label[band.ahead[starts, axes]]
    is_pocket = np.zeros(len(size), bool)
    for own, other in (first, second), (second, first):
        is_pocket[own[is_high[own] & (size[own] < _POCKET_SIZE) & (size[other] > _POCKET_RATIO * size[own])]] = True
    return is_pocket[label]


def _mend_seams(band: Band, votes: np.ndarray, edges: np.ndarray) -> bool:
    """Correct the edges round seams, and say whether there were any.

    On a Moebius strip, or a sheet that wraps over itself, the signs must swap somewhere, which puts a false sheet
    across the true one, or leaves a part out. A patch round the seam has no such conflict, so it is signed afresh.
    """
    seams = band.ends_of(np.where(edges, votes > _ALIGNED_VOTE + 1, votes < -0.7))
    if np.count_nonzero(seams) < _SEAM_NODES:
        return False
    twisted = False
    for _ in range(_MENDING_PASSES):
        changes, unfinished = _sign_afresh(band, votes, edges, seams)
        edges ^= changes
        twisted |= bool(changes.any())
        if not unfinished.any():
            break
        seams = unfinished
    return twisted


def _sign_afresh(band: Band, votes: np.ndarray, edges: np.ndarray, seams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (N, 3) changes to the patches that new signs cure, and the (N,) changed nodes of any that are too small."""
    core = band.grow(seams, _SEAM_STEPS - 2)
    around = band.grow(core, 2)
    patch = band.part(around)
    votes, before = votes[around] * (patch.ahead >= 0), edges[around] & (patch.ahead >= 0)
    changes = patch.edges_across(_settle(patch, votes) > 0) != before
    change = patch.label(patch.ends_of(changes))
    changes &= np.isin(change, change[seams[around]])[:, None]  # Stray changes would be pinholes.
    changed, label = patch.ends_of(changes), patch.label(np.ones(len(votes), bool))
    strain_before, strain_after = (
        np.bincount(label, (np.abs(votes) * (crossed == (votes > 0))).sum(axis=1))
        for crossed in (before, before ^ changes)
    )
    is_cured = (strain_after < _MENDED_STRAIN * strain_before)[label]
    fits = (np.bincount(label, changed & (patch.rise < 0.5) & ~core[around]) <= _MISFITS)[label]
    all_changes, unfinished = np.zeros_like(edges), np.zeros_like(seams)
    all_changes[around], unfinished[around] = changes & (is_cured & fits)[:, None], changed & is_cured & ~fits
    return all_changes, unfinished


@kernel
def _vote(ahead: np.ndarray, normal: np.ndarray, planarity: np.ndarray, wall: np.ndarray, votes: np.ndarray) -> None:
    """Normals point away from a sheet, so they are opposed across it. And no sheet passes between two wall nodes."""
    for node in range(len(ahead)):
        for axis in range(3):
            other = ahead[node, axis]
            if other >= 0:
                alignment = 0.0
                for k in range(3):
                    alignment += normal[node, k] * normal[other, k]
                vote = alignment**3 * planarity[node] * planarity[other]
                votes[node, axis] = max(vote, _ALIGNED_VOTE * vote) + wall[node] * wall[other] + _SMOOTHNESS_VOTE
