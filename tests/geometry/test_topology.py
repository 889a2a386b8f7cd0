import numpy as np
import trimesh

from udiff_pipelines.geometry.topology import mesh_topology


def open_tube():
    cylinder = trimesh.creation.cylinder(0.2, 0.5)
    return trimesh.Trimesh(cylinder.vertices, cylinder.faces[np.abs(cylinder.face_normals[:, 2]) < 0.5])


def test_open_tube():
    topology = mesh_topology(open_tube())
    assert (topology.loops, topology.pieces, topology.handles) == (2, 1, 0)
    assert topology.is_clean(2)
    assert not topology.is_right(1)


def test_seams_are_not_borders():
    soup = trimesh.Trimesh(**trimesh.triangles.to_kwargs(trimesh.creation.torus(0.3, 0.1).triangles), process=False)
    topology = mesh_topology(soup)
    assert (topology.loops, topology.pieces, topology.handles) == (0, 1, 1)


def test_separate_pieces_are_right_but_not_clean():
    topology = mesh_topology(open_tube() + trimesh.creation.icosphere(1, 0.1))
    assert topology.is_right(2)
    assert not topology.is_clean(2)


def test_winding():
    tube = open_tube()
    inverted = mesh_topology(trimesh.Trimesh(tube.vertices, tube.faces[:, ::-1]))
    assert inverted.consistent
    assert not inverted.outward
    assert not mesh_topology(trimesh.Trimesh(tube.vertices, [tube.faces[0, ::-1], *tube.faces[1:]])).consistent


def test_three_faces_on_an_edge():
    fan = trimesh.Trimesh([[0, 0, 0], [0, 0, 1], [1, 0, 0], [0, 1, 0], [-1, 0, 0]], [[0, 1, 2], [0, 1, 3], [0, 1, 4]])
    assert not mesh_topology(fan).manifold
