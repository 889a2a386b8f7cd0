import base64
import json
import sys

import DracoPy
import meshopt
import numpy as np
import pytest
import trimesh

from udiff_pipelines.geometry.files import load_mesh

SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], "f4")


class Scene:
    """A glTF file in the making. It starts as one node that shows a unit square, as a fan."""

    def __init__(self, path):
        self.path = path
        self.node, self.primitive = {"mesh": 0}, {"mode": 6}
        self.tree = {"asset": {"version": "2.0"}, "buffers": [], "bufferViews": [], "accessors": []}
        self.tree |= {"nodes": [self.node], "meshes": [{"primitives": [self.primitive]}]}
        self.primitive["attributes"] = {"POSITION": self.add(SQUARE)}

    def view(self, data):
        index = len(self.tree["buffers"])
        self.tree["buffers"].append({"uri": "data:;base64," + base64.b64encode(data).decode()})
        self.tree["bufferViews"].append({"buffer": index, "byteLength": len(data)})
        return index

    def add(self, rows, dtype="f4", **more):
        rows = np.array(rows, dtype)
        kind = {3: "VEC3", 4: "VEC4", 16: "MAT4"}[rows.shape[1]]
        component = {"f4": 5126, "u1": 5121, "i2": 5122}[dtype]
        accessor = {"bufferView": self.view(rows.tobytes()), "count": len(rows), "componentType": component}
        self.tree["accessors"].append(accessor | {"type": kind} | more)
        return len(self.tree["accessors"]) - 1

    def load(self):
        self.path.write_text(json.dumps(self.tree))
        return load_mesh(self.path)


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path / "scene.gltf")


def test_fan_and_strip(scene):
    assert scene.load().triangles_cross.tolist() == [[0, 0, 1]] * 2
    scene.primitive |= {"mode": 5, "attributes": {"POSITION": scene.add(SQUARE[[0, 1, 3, 2]])}}
    assert scene.load().triangles_cross.tolist() == [[0, 0, 1]] * 2


def test_nested_and_mirrored_nodes_of_the_chosen_scene(scene):
    scene.node["scale"] = [-2, 1, 1]
    scene.tree["nodes"] += [{"children": [0], "translation": [0, 0, 5], "rotation": [0, 0, 1, 1]}, {"mesh": 0}]
    scene.tree |= {"scenes": [{"nodes": [2]}, {"nodes": [1]}], "scene": 1}
    mesh = scene.load()
    assert np.allclose(mesh.bounds, [[-1, -2, 5], [0, 0, 5]])
    assert np.allclose(mesh.face_normals, [0, 0, 1])


def test_instances(scene):
    attributes = {"TRANSLATION": scene.add([[0, 0, 1], [0, 0, 2]]), "SCALE": scene.add([[1, 1, 1], [3, 1, 1]])}
    scene.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    assert scene.load().area == 4


def test_joints_place_a_skin_and_its_node_does_not(scene):
    scene.node |= {"skin": 0, "translation": [9, 9, 9]}
    scene.tree["nodes"] += [{}, {"translation": [0, 0, 3]}]
    unbind = trimesh.transformations.translation_matrix([0, 0, -1]).T.ravel()
    scene.tree["skins"] = [{"joints": [1, 2], "inverseBindMatrices": scene.add([np.eye(4).ravel(), unbind])}]
    weights = [[1, 0, 0, 0], [0.5, 0.5, 0, 0], [0, 1, 0, 0], [1, 0, 0, 0]]
    scene.primitive["attributes"] |= {"JOINTS_0": scene.add([[0, 1, 0, 0]] * 4, "u1"), "WEIGHTS_0": scene.add(weights)}
    assert scene.load().vertices[:, 2].tolist() == [0, 1, 2, 0]


def test_quantised_positions_and_a_sparse_morph(scene):
    scene.primitive["attributes"]["POSITION"] = scene.add(SQUARE * 32767, "i2", normalized=True)
    indices = {"bufferView": scene.view(b"\2"), "componentType": 5121}
    sparse = {"count": 1, "indices": indices, "values": {"bufferView": scene.view(np.float32([0, 0, 4]).tobytes())}}
    scene.primitive["targets"] = [{"POSITION": scene.add(0 * SQUARE, sparse=sparse)}]
    scene.node["weights"] = [0.5]
    assert scene.load().vertices[2].tolist() == [1, 1, 2]


def test_draco(scene):
    packed = {"bufferView": scene.view(DracoPy.encode(2 * SQUARE, np.array([[0, 1, 2], [0, 2, 3]])))}
    scene.primitive |= {
        "mode": 4,
        "extensions": {"KHR_draco_mesh_compression": packed | {"attributes": {"POSITION": 0}}},
    }
    assert scene.load().area == pytest.approx(4, rel=1e-3)


def test_meshopt_is_read_or_refused_by_name(scene, monkeypatch):
    view = scene.view(bytes(meshopt.encode_gltf_buffer(2 * SQUARE, "ATTRIBUTES")))
    packed = scene.tree["bufferViews"][view] | {"count": 4, "byteStride": 12, "mode": "ATTRIBUTES"}
    scene.tree["bufferViews"][0]["extensions"] = {"EXT_meshopt_compression": packed}
    assert scene.load().area == 4
    monkeypatch.setitem(sys.modules, "meshopt", None)
    with pytest.raises(ValueError, match="EXT_meshopt_compression"):
        scene.load()


def test_buffer_must_be_in_the_folder(tmp_path):
    (tmp_path / "in").mkdir()
    scene = Scene(tmp_path / "in" / "scene.gltf")
    (tmp_path / "my data.bin").write_bytes(SQUARE.tobytes())
    scene.tree["buffers"][0]["uri"] = "../my%20data.bin"
    with pytest.raises(ValueError, match="outside its folder"):
        scene.load()
    (tmp_path / "my data.bin").rename(tmp_path / "in" / "my data.bin")
    assert scene.load().area == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"nodes": [{"mesh": 0, "children": [0]}]}, "ancestor"),
        ({"extensionsRequired": ["XYZ_new_compression"]}, "XYZ_new_compression"),
        ({"asset": {"version": "1.0"}}, "only 2.0"),
        ({"bufferViews": [{"buffer": 0, "byteLength": 20}]}, "truncated"),
        ({"meshes": []}, "malformed"),
    ],
)
def test_bad_scene_is_named(scene, change, cause):
    scene.tree |= change
    with pytest.raises(ValueError, match=cause):
        scene.load()
