"""Signs for the nodes of a graph, from links that each vote for "same" or "opposite"."""

import numpy as np

from .kernel import kernel


def agreeing_signs(starts: np.ndarray, ends: np.ndarray, votes: np.ndarray, count: int) -> np.ndarray:
    """(count,) int8 signs that make the sum of `votes * signs[starts] * signs[ends]` large.

    Each node joins the neighbour that it has the strongest vote with. The groups become the nodes of a smaller graph,
    in which votes add up, so that a few wrong ones are outvoted. On the way back, any group that gains by it flips.
    """
    starts, ends, votes = np.asarray(starts, np.int32), np.asarray(ends, np.int32), np.asarray(votes, np.float32)
    return _solve(starts, ends, votes, count)


def _solve(starts: np.ndarray, ends: np.ndarray, votes: np.ndarray, count: int) -> np.ndarray:
    signs = np.ones(count, np.int8)
    if len(votes) == 0:
        return signs
    group = np.full(count, -1, np.int32)
    groups = _join(starts, ends, votes, np.arange(count, dtype=np.int32), np.zeros(count, np.float32), group, signs)
    merged = np.empty_like(starts), np.empty_like(ends), np.empty_like(votes)
    links = _merge_links(starts, ends, votes, group, signs, *np.full((2, groups), -1, np.int32), *merged)
    signs *= _solve(merged[0][:links], merged[1][:links], merged[2][:links], groups)[group]
    _flip_losers(starts, ends, votes, signs, np.zeros(count, np.float32), np.zeros(count, np.bool_))
    return signs


@kernel
def _join(
    starts: np.ndarray,
    ends: np.ndarray,
    votes: np.ndarray,
    partner: np.ndarray,
    strongest: np.ndarray,
    group: np.ndarray,
    signs: np.ndarray,
) -> int:
    """Label the trees that the strongest links form, and sign each node relative to its tree. Returns their number."""
    for link in range(len(votes)):
        start, end = starts[link], ends[link]
        vote = votes[link] * (start != end)
        if abs(vote) > abs(strongest[start]):
            partner[start], strongest[start] = end, vote
        if abs(vote) > abs(strongest[end]):
            partner[end], strongest[end] = start, vote
    groups = 0
    for first in range(len(group)):
        # Ties go to the earlier link, so every walk ends at a pair of nodes that chose each other.
        node, flipped = first, False
        while group[node] < 0 and partner[partner[node]] != node:
            flipped ^= strongest[node] < 0
            node = partner[node]
        if group[node] < 0:
            group[node] = groups
            groups += 1
            if partner[node] != node:
                group[partner[node]], signs[partner[node]] = group[node], -1 if strongest[node] < 0 else 1
        root, flipped = node, flipped ^ (signs[node] < 0)
        node = first
        while node != root:
            group[node], signs[node] = group[root], -1 if flipped else 1
            flipped ^= strongest[node] < 0
            node = partner[node]
    return groups


@kernel
def _merge_links(
    starts: np.ndarray,
    ends: np.ndarray,
    votes: np.ndarray,
    group: np.ndarray,
    signs: np.ndarray,
    latest: np.ndarray,
    slot: np.ndarray,
    new_starts: np.ndarray,
    new_ends: np.ndarray,
    new_votes: np.ndarray,
) -> int:
    """Sum the votes between each pair of groups. Returns the number of pairs."""
    earlier = starts.copy()  # Chains together the links whose lower group is the same.
    for link in range(len(votes)):
        start, end = group[starts[link]], group[ends[link]]
        if start != end and votes[link] != 0:
            earlier[link] = latest[min(start, end)]
            latest[min(start, end)] = link
    count = 0
    for low in range(len(latest)):
        first, link = count, latest[low]
        while link >= 0:
            start, end = starts[link], ends[link]
            high = max(group[start], group[end])
            if slot[high] < first:
                slot[high] = count
                new_starts[count], new_ends[count], new_votes[count] = low, high, 0
                count += 1
            new_votes[slot[high]] += votes[link] * signs[start] * signs[end]
            link = earlier[link]
    return count


@kernel
def _flip_losers(
    starts: np.ndarray, ends: np.ndarray, votes: np.ndarray, signs: np.ndarray, support: np.ndarray, waits: np.ndarray
) -> None:
    """Flip each node that its links outvote, unless a neighbour is outvoted by more."""
    for link in range(len(votes)):
        start, end = starts[link], ends[link]
        if start != end:
            agreement = votes[link] * signs[start] * signs[end]
            support[start] += agreement
            support[end] += agreement
    for link in range(len(votes)):
        start, end = starts[link], ends[link]
        if support[start] < 0 and support[end] < 0 and start != end and votes[link] != 0:
            waits[start if support[start] > support[end] else end] = True
    for node in range(len(signs)):
        if support[node] < 0 and not waits[node]:
            signs[node] = -signs[node]
