import json
import struct

import numpy as np
import pytest
import trimesh
from PIL import Image

from udiff_pipelines.geometry.files import check_mesh_path, load_mesh, load_points, load_shape, save_mesh
from udiff_pipelines.geometry.files.save import mesh_texture

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
ELL = [(2, 0, 0), (2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0)]  # concave, with area 3


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def colours(mesh):
    """The texture's colour at the middle of each face."""
    return trimesh.visual.uv_to_color(mesh.visual.uv[mesh.faces].mean(axis=1), mesh_texture(mesh))[:, :3].tolist()


def textured_square():
    image = Image.new("RGB", (16, 16), (128, 128, 128))
    image.paste((255, 0, 0), (0, 0, 16, 8))
    vertices = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], float)
    visual = trimesh.visual.TextureVisuals(uv=vertices[:, :2] * 0.9 + 0.05, image=image)
    return trimesh.Trimesh(vertices, [[0, 1, 2], [0, 2, 3]], visual=visual, process=False)


@pytest.mark.parametrize("kind", ["obj", "ply", "stl", "stl_ascii", "off", "glb"])
def test_reads_what_trimesh_writes(write, kind):
    mesh = trimesh.creation.icosphere(1)
    loaded = load_mesh(write(f"ball.{kind[:3].upper()}", mesh.export(file_type=kind)))
    assert np.allclose(loaded.triangles, mesh.triangles, atol=1e-6)
    assert loaded.is_watertight


@pytest.mark.parametrize(
    "content",
    [
        SQUARE + "f 1 2 3 4",
        SQUARE + "f 1//1 2//1 \\\n 3//1 4//1 # a quad\nl 1 2\np 1\n",
        SQUARE + "f -4 -3 -2 -1\nv 9 9 9\n",
        "mtllib missing.mtl\nusemtl gone\n" + SQUARE.replace("\n", " 1.0\r\n") + "\tf\t1/1 2/2 3/3 4/4\r\n",
        (SQUARE + "f 1 2 3 4\n").encode("utf-16"),
        (SQUARE + "f 1 2 3 4\n").encode("utf-8-sig"),
        ("# \xe9t\xe9\n" + SQUARE + "f 1 2 3 4\n").encode("latin-1"),
    ],
)
def test_obj_dialects(write, content):
    assert load_mesh(write("a.obj", content)).area == 1


@pytest.mark.parametrize("outline", [ELL, ELL[::-1], ELL[2:] + ELL[:2], [(0, 0, 0), (2, 1, 0), (4, 0, 0), (2, 2.5, 0)]])
def test_concave_polygon_keeps_its_area_and_winding(write, outline):
    rows = "".join(f"{x} {y} {z}\n" for x, y, z in outline)
    size = len(outline)
    mesh = load_mesh(
        write("a.off", f"OFF{size} 1 0\n# comment\n{rows}\n{size} {' '.join(map(str, range(size)))} 9 9 9")
    )
    assert mesh.area == pytest.approx(3)
    assert (mesh.face_normals[:, 2] == (-1 if outline == ELL[::-1] else 1)).all()


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
@pytest.mark.parametrize("order", [1, -1])
def test_ply_with_mixed_polygons(write, encoding, order):
    header = (
        f"ply\nformat {encoding} 1.0\nelement vertex 6\nproperty double x\nproperty float y\nproperty int16 z\n"
        "element face 2\nproperty list uchar int vertex_indices\nproperty uchar flag\nend_header\n"
    )
    polygons = [(0, 1, 2), (0, 1, 2, 3, 4, 5)][::order]
    rows = [("dfh", point) for point in ELL] + [(f"B{len(face)}iB", (len(face), *face, 7)) for face in polygons]
    if encoding == "ascii":
        body = "".join(" ".join(map(str, row)) + "\n" for _, row in rows).encode()
    else:
        body = b"".join(struct.pack((">" if "big" in encoding else "<") + layout, *row) for layout, row in rows)
    assert load_mesh(write("a.ply", header.replace("\n", "\r\n").encode() + body)).area == pytest.approx(3.5)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xyz", "5648349.5 2 3 255 0 0\n4 5 6 0 0 0\n"),
        ("a.xyz", "//X,Y,Z\n2\n5648349.5,2,3\n4,5,6"),
        ("a.xyz", "5648349.5, 2, 3\r\n\r\n4, 5, 6\r\n"),
        ("a.xyz", "id;z;y;x\n1;3;2;5648349,5\n2;6;5;4\n"),
        ("a.xyz", "# old Mac\r5648349.5 2 3\r4 5 6\r"),
        ("a.xyz", "5648349.5 2 3\n#NOTE! moved\n4 5 6\n"),
        ("a.obj", "v 5648349.5 2 3\nv 4 5 6\n"),
    ],
)
def test_clouds(write, name, content):
    path = write(name, content)
    assert load_points(path).tolist() == [[5648349.5, 2, 3], [4, 5, 6]]
    assert isinstance(load_shape(path), trimesh.PointCloud)
    with pytest.raises(ValueError, match="no faces"):
        load_mesh(path)


@pytest.mark.parametrize("kind", ["ply", "stl", "stl_ascii", "off", "glb"])
@pytest.mark.parametrize("share", [0.3, 0.6, 0.95])
def test_truncated_file_is_refused(write, kind, share):
    content = trimesh.creation.icosphere(1).export(file_type=kind)
    with pytest.raises(ValueError, match=r"cut\.\w+: .*(truncated|cut short)"):
        load_shape(write(f"cut.{kind[:3]}", content[: int(share * len(content))]))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ply", "", "empty"),
        ("a.obj", "<html></html>", "no faces or points"),
        ("a.obj", SQUARE + "f 1 2 5\n", "not among"),
        ("a.obj", SQUARE + "f 0 1 2\n", "not among"),
        ("a.obj", SQUARE + "f 1 2 3\nf 1 3", "truncated"),
        ("a.obj", SQUARE + "v 1 2\n", "vertex 5 is cut short"),
        ("a.obj", SQUARE + "v 1 nan 2\nf 1 2 5\n", "vertex 5 is not finite"),
        ("a.xyz", "x y z\nn/a 2 3\n4 5 6\n", "point 1"),
        ("a.xyz", "1,2,3\n4,000.5,5,6\n", "point 2 has 4 columns"),
        ("a.glb", "version https://git-lfs.github.com/spec/v1", "LFS"),
        ("a.gltf", "[]", "malformed"),
        ("a.xyz", "#N/A,1,2\n1,2,3\n", "point 1 "),
        ("a.xyz", "1,2,3\n#DIV/0!,1,2\n", "point 2 "),
        ("a.fbx", "x", "must end in"),
    ],
)
def test_error_names_the_file_and_cause(write, name, content, cause):
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        load_shape(write(name, content))


def test_materials_share_an_atlas(write, tmp_path):
    Image.new("RGB", (8, 8), (0, 255, 0)).save(tmp_path / "my leaf.png")
    write("a.mtl", "newmtl leaf\nmap_Kd -s 1 1 1 C:\\maps\\my leaf.png\nnewmtl red\nKd 1 0 0\n")
    faces = "vt 2.3 .3\nvt 2.7 .3\nvt 2.7 .7\nusemtl red\nf 1 2 3\nusemtl leaf\nf 1/1 3/2 4/3\nusemtl red\nf 3 2 1\n"
    path = write("a.obj", f"mtllib a.mtl\n{SQUARE}{faces}")
    assert colours(load_mesh(path)) == [[255, 0, 0], [0, 255, 0], [255, 0, 0]]
    assert len(load_mesh(path, appearance=False).vertices) == 4


def test_companions_are_found_in_any_letter_case(write, tmp_path):
    (tmp_path / "maps").mkdir()
    Image.new("RGB", (8, 8), (0, 255, 0)).save(tmp_path / "maps" / "leaf[1].png")
    write("a.mtl", "newmtl leaf\nmap_Kd Maps\\LEAF[1].PNG\n")
    path = write("a.obj", f"mtllib A.MTL\nusemtl leaf\n{SQUARE}vt .5 .5\nf 1/1 2/1 3/1\n")
    assert colours(load_mesh(path)) == [[0, 255, 0]]


@pytest.mark.parametrize("name", ["../OUTSIDE.png", "../outside.png", "{}/outside.png", "link.png"])
def test_files_outside_the_folder_are_not_read(write, tmp_path, name):
    Image.new("RGB", (8, 8)).save(tmp_path / "outside.png")
    write("in/a.mtl", f"newmtl m\nmap_Kd {name.format(tmp_path)}\n")
    (tmp_path / "in/link.png").symlink_to(tmp_path / "outside.png")
    assert (
        mesh_texture(load_mesh(write("in/a.obj", f"mtllib a.mtl\nusemtl m\n{SQUARE}vt 0 0\nf 1/1 2/1 3/1\n"))) is None
    )


@pytest.mark.parametrize("suffix", [".glb", ".obj"])
def test_texture_survives_saving_and_moving(tmp_path, suffix):
    save_mesh(textured_square(), tmp_path / "new" / f"my dress{suffix}")
    path = (tmp_path / "new").rename(tmp_path / "moved") / f"my dress{suffix}"
    for loaded in load_mesh(path), trimesh.load_mesh(path):
        assert colours(loaded) == [[128, 128, 128], [255, 0, 0]]


@pytest.mark.parametrize("mesh", [textured_square(), trimesh.creation.box()])
def test_glb_is_double_sided_and_untinted(tmp_path, mesh):
    save_mesh(mesh, tmp_path / "a.glb")
    data = (tmp_path / "a.glb").read_bytes()
    tree = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    material = tree["materials"][tree["meshes"][0]["primitives"][0]["material"]]
    assert material["doubleSided"]
    assert material["pbrMetallicRoughness"]["metallicFactor"] == 0
    assert "baseColorFactor" not in material["pbrMetallicRoughness"]


def test_ply_takes_the_texture_as_vertex_colours(tmp_path):
    save_mesh(textured_square(), tmp_path / "a.ply")
    assert load_mesh(tmp_path / "a.ply").visual.vertex_colors[:, 0].tolist() == [128, 128, 255, 255]


def test_bad_destination_is_refused_without_a_trace(write, tmp_path):
    file = write("file", "x")
    for path, error in (tmp_path / "a.fbx", ValueError), (tmp_path, OSError), (file / "a.glb", OSError):
        with pytest.raises(error, match="Can't write"):
            check_mesh_path(path)
    check_mesh_path(tmp_path / "new" / "a.GLB")
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("suffix", [".glb", ".obj", ".ply", ".stl"])
def test_a_mesh_in_map_coordinates_keeps_its_shape_or_is_refused(tmp_path, suffix):
    mesh, path = trimesh.creation.icosphere(1).apply_translation([4.5e5, 5.4e6, 90]), tmp_path / f"far{suffix}"
    if suffix in (".ply", ".stl"):
        with pytest.raises(ValueError, match="far from the origin"):
            save_mesh(mesh, path)
        assert not path.exists()
    else:
        save_mesh(mesh, path)
        assert np.abs(load_mesh(path).triangles - mesh.triangles).max() < 1e-5
