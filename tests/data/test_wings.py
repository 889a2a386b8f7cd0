import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from udiff_pipelines.data.wings import CAPTIONS, CATEGORIES, describe, make_creature
from udiff_pipelines.geometry.topology import mesh_topology

FOUR_WINGED = {"dragonfly", "beetle", "ladybug"}


def body_and_wings(category, seed):
    creature = make_creature(category, np.random.default_rng(seed))
    creature.apply_scale(1 / creature.extents.max())
    groups = trimesh.graph.connected_components(creature.face_adjacency)
    pieces = creature.submesh(groups, repair=False)
    (body,) = (piece for piece in pieces if piece.is_watertight)
    return body, [piece for piece in pieces if piece is not body]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("category", CATEGORIES)
def test_one_closed_body_with_single_sheet_wings(category, seed):
    body, wings = body_and_wings(category, seed)
    assert mesh_topology(body).is_clean(loops=0)
    assert body.euler_number == 2
    assert len(wings) == (4 if category in FOUR_WINGED else 2)
    for wing in wings:
        topology = mesh_topology(wing)
        assert topology.is_right(loops=1)
        assert topology.handles == 0


@pytest.mark.parametrize("category", CATEGORIES)
def test_wings_end_on_the_body_and_keep_apart(category):
    body, wings = body_and_wings(category, 0)
    tree = KDTree(body.triangles_center)
    for wing in wings:
        distance, face = tree.query(wing.vertices)
        height = np.einsum("ij,ij->i", wing.vertices - body.triangles_center[face], body.face_normals[face])
        assert distance.min() < 0.015
        assert height[distance < 0.05].min() > -0.012
        beyond_root = KDTree(wing.vertices[distance < 0.015]).query(wing.vertices)[0] > 0.18
        others = KDTree(np.vstack([other.vertices for other in (body, *wings) if other is not wing]))
        assert others.query(wing.vertices[beyond_root])[0].min() > 0.04


def test_a_seed_fixes_the_creature():
    first, again, other = (make_creature("bee", np.random.default_rng(seed)) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.vertices, again.vertices)
    assert np.abs(first.bounds - other.bounds).max() > 0.01


def test_captions_belong_to_the_category():
    rng = np.random.default_rng(0)
    drawn = [describe(rng) for _ in range(100)]
    assert {category for category, _ in drawn} == set(CATEGORIES)
    assert all(set(captions) <= set(CAPTIONS[category]) for category, captions in drawn)


def test_unknown_category():
    with pytest.raises(ValueError, match="Choose from: bee"):
        make_creature("bat", np.random.default_rng(0))
