import base64
import csv
import json

import numpy as np
import pytest
import trimesh
import typer
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from udiff_pipelines.cli.curate import curate as command
from udiff_pipelines.data.curation import Export, curate
from udiff_pipelines.data.curation.keywords import Keywords, Match
from udiff_pipelines.data.curation.poses import load_poses, posed_mesh
from udiff_pipelines.geometry.files import load_mesh, load_points
from udiff_pipelines.geometry.files.gltf_data import Document

SMALL = Export(points=50, views=2, size=16)
STILL, QUARTER_TURN = [0, 0, 0, 1], [0, 0, 0.5**0.5, 0.5**0.5]


@pytest.mark.parametrize(
    ("caption", "match"),
    [
        ("A Bee.", Match("bee")),
        ("two butterflies on a flower", Match("butterfly")),
        ("a dragon-fly flying", Match("dragonfly")),
        ("mosquitoes", Match("mosquito")),
        ("the moth's wing", Match("moth")),
        ("a beetle car", Match("beetle", "beetle car")),
        ("a butterfly-shaped pendant", Match("butterfly", "butterfly shaped")),
        ("a fly swatter and a ladybug", Match("ladybug")),
        ("a mother flying a kite over a beech, with beer and a frisbee", None),
    ],
)
def test_keywords_match_whole_words(caption, match):
    assert Keywords().find([caption]) == match


def test_own_keywords_with_synonyms():
    assert Keywords("bat, Bird/finch").find(["a bee", "three finches"]) == Match("bird")


def write_hinge(path, values, interpolation="LINEAR", node=2, channel="rotation"):
    """A triangle whose corner at (2, 0, 0) follows a joint at (1, 0, 0), with a clip that runs from 1 s to 3 s."""
    arrays = [
        ("VEC3", np.float32([[0, 0, 0], [0, 0, 1], [2, 0, 0]])),
        ("VEC4", np.uint16([[0, 0, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0]])),
        ("VEC4", np.float32([[1, 0, 0, 0]] * 3)),
        ("MAT4", np.float32([np.eye(4), trimesh.transformations.translation_matrix((-1, 0, 0)).T])),
        ("SCALAR", np.float32([1, 3])),
        ({"rotation": "VEC4", "weights": "SCALAR"}.get(channel, "VEC3"), np.float32(values)),
        ("VEC3", np.float32([[0, 0, 0], [0, 0, 0], [0, 4, 0]])),
    ]
    primitive = {"attributes": {"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2}, "targets": [{"POSITION": 6}]}
    tree = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0, "skin": 0}, {"children": [2]}, {"translation": [1, 0, 0]}],
        "meshes": [{"primitives": [primitive]}],
        "skins": [{"joints": [1, 2], "inverseBindMatrices": 3}],
        "animations": [
            {
                "samplers": [{"input": 4, "output": 5, "interpolation": interpolation}],
                "channels": [{"sampler": 0, "target": {"node": node, "path": channel}}],
            }
        ],
        "buffers": [{"uri": f"data:;base64,{base64.b64encode(array.tobytes()).decode()}"} for _, array in arrays],
        "bufferViews": [{"buffer": index, "byteLength": array.nbytes} for index, (_, array) in enumerate(arrays)],
        "accessors": [
            {"bufferView": index, "type": kind, "count": len(array), "componentType": 5123 if index == 1 else 5126}
            for index, (kind, array) in enumerate(arrays)
        ],
    }
    path.write_text(json.dumps(tree))
    return path


SPLINE = [[9, 9, 9], [1, 0, 0], [0, 0, 1], [0, 0, 0], [1, 1, 0], [9, 9, 9]]
EIGHTH = np.pi / 8


@pytest.mark.parametrize(
    ("clip", "corner"),
    [
        (([STILL, QUARTER_TURN],), (1 + np.cos(EIGHTH), np.sin(EIGHTH), 0)),
        (([STILL, np.negative(QUARTER_TURN)],), (1 + np.cos(EIGHTH), np.sin(EIGHTH), 0)),
        (([QUARTER_TURN, STILL], "STEP"), (1, 1, 0)),
        (([[1, 1, 1], [5, 1, 1]], "LINEAR", 2, "scale"), (3, 0, 0)),
        ((SPLINE, "CUBICSPLINE", 2, "translation"), (2, 5 / 32, 9 / 32)),
        (([0, 1], "LINEAR", 0, "weights"), (2, 1, 0)),
    ],
)
def test_a_quarter_of_the_way_through_a_clip(tmp_path, clip, corner):
    path = write_hinge(tmp_path / "a.gltf", *clip)
    document = Document(path.read_bytes(), path)
    mesh = posed_mesh(document, document.tree["animations"][0], 0.25)
    np.testing.assert_allclose(mesh.triangles[0], [(0, 0, 0), (0, 0, 1), corner], atol=1e-6)


@pytest.mark.parametrize(
    ("values", "node", "count"),
    [
        ([STILL, QUARTER_TURN], 2, 4),
        ([STILL, QUARTER_TURN], 1, 1),
        ([STILL, QUARTER_TURN], 9, 1),
        ([[0] * 4] * 2, 2, 1),
    ],
    ids=["bends", "only turns", "no such node", "not a rotation"],
)
def test_only_new_shapes_count_as_poses(tmp_path, values, node, count):
    assert len(list(load_poses(write_hinge(tmp_path / "a.gltf", values, node=node), 4))) == count


@pytest.fixture
def objaverse(tmp_path):
    models = tmp_path / "objaverse/glbs/000-000"
    models.mkdir(parents=True)
    cone = trimesh.creation.cone(1, 3)
    turned = Rotation.from_rotvec((1, 2, 3)).apply(np.array(cone.vertices)) * 50 + 9
    for name, mesh in {
        "bee": cone,
        "copy": trimesh.Trimesh(turned, cone.faces[::-1]),
        "fatter": trimesh.creation.cone(1.05, 3),
        "car": trimesh.creation.box((4, 2, 2)),
        "tree": trimesh.creation.icosphere(1),
        "nameless": trimesh.creation.box(),
    }.items():
        mesh.export(models / f"{name}.glb")
    (models / "cut.glb").write_bytes((models / "bee.glb").read_bytes()[:200])
    (models / "partial.glb.tmp").touch()
    write_hinge(models / "moth.gltf", [STILL, QUARTER_TURN])
    (tmp_path / "objaverse/Cap3D_automated_Objaverse.csv").write_text(
        'bee,"a bee, in yellow"\ncopy,a bee\nfatter,bees\ncar,a beetle car\ntree,a beech\ncut,a fly\n'
        "partial,a cricket\nmoth,a moth\n"
    )
    return tmp_path / "objaverse"


def models_in(folder):
    return sorted(path.name.split("-")[0] for path in folder.glob("*-*"))


def test_selects_and_writes_each_shape(objaverse, tmp_path):
    out = tmp_path / "out"
    counts = curate(objaverse, out, export=Export(views=2, size=16), workers=1).counts
    assert (counts["models"], counts["broken"], counts["duplicates"], counts["kept"]) == (8, 1, 1, 4)
    assert (counts["have no caption"], counts["captioned ids have no model"]) == (1, 1)
    keep_list = (out / "keep.txt").read_text()
    assert "# glbs/000-000/copy.glb  # duplicate of glbs/000-000/bee.glb" in keep_list
    assert 'check "beetle car"' in keep_list
    assert models_in(out / "sheets") == ["bee", "beetle", "moth"]
    for part in ("meshes", "points", "views"):
        assert models_in(out / part) == ["bee", "car", "fatter"] + ["moth"] * 4

    with (out / "meshes/metadata.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert (rows[0]["text"], rows[0]["category"]) == ("a bee, in yellow", "bee")
    assert len({row["group"] for row in rows}) == 4
    for row in rows:
        mesh = load_mesh(out / "meshes" / row["file_name"])
        points = load_points((out / "points" / row["file_name"]).with_suffix(".ply"))
        assert np.linalg.norm(mesh.vertices, axis=1).max() == pytest.approx(1)
        assert points.shape == (10_000, 3)
        assert trimesh.proximity.closest_point_naive(mesh, points[:20])[1].max() < 1e-5


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_edits_to_the_keep_list_are_applied_and_nothing_is_redone(objaverse, encoding):
    out = objaverse / "out"
    curate(objaverse, out, export=SMALL, workers=1)
    (bee,) = out.glob("meshes/bee*")
    written = bee.stat().st_mtime_ns
    edited = (out / "keep.txt").read_text().replace("glbs/000-000/car", "#glbs/000-000/car")
    (out / "keep.txt").write_text(f"{edited}[plant]\nglbs\\000-000\\tree.glb # mine\n", encoding, newline="\r\n")
    curate(objaverse, out, export=SMALL)
    for part in ("meshes", "points", "views"):
        assert set(models_in(out / part)) == {"bee", "fatter", "moth", "tree"}
    assert "a beech,plant" in (out / "meshes/metadata.csv").read_text()
    assert bee.stat().st_mtime_ns == written


def test_command_can_stop_for_review(objaverse, tmp_path):
    app, out = typer.Typer(), tmp_path / "out"
    app.command()(command)
    arguments = [str(objaverse), "-o", str(out), "--review", "--keywords", "beech", "--workers", "1"]
    assert "1 kept" in CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    assert sorted(path.name for path in out.iterdir()) == ["curation.json", "keep.txt", "sheets"]
    with pytest.raises(ValueError, match="other keywords"):
        curate(objaverse, out, keywords="moth")
    (out / "keep.txt").write_text("[beech]\nelm.glb\n")
    with pytest.raises(ValueError, match=r"Line 2 .* 'elm\.glb'"):
        curate(objaverse, out)
    (out / "keep.txt").write_text("")
    with pytest.raises(ValueError, match="keeps no model"):
        curate(objaverse, out)


def test_bad_requests_name_the_cause(objaverse, tmp_path):
    with pytest.raises(FileExistsError, match="other files"):
        curate(objaverse, objaverse / "glbs")
    with pytest.raises(ValueError, match="--captions"):
        curate(objaverse / "glbs", tmp_path / "out")
    with pytest.raises(ValueError, match="No caption"):
        curate(objaverse, tmp_path / "out", keywords="walrus", workers=1)
    with pytest.raises(ValueError, match="no keywords"):
        curate(objaverse, tmp_path / "out", keywords=" , ")
    with pytest.raises(ValueError, match="poses"):
        Export(poses=0)
    assert not (tmp_path / "out").exists()
