import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
import trimesh
import typer
from scipy.spatial import KDTree
from typer.testing import CliRunner

from udiff_pipelines.cli.prepare import prepare as command
from udiff_pipelines.data.captioning import Captioner, tidy_caption
from udiff_pipelines.data.dataset import PreparedData
from udiff_pipelines.data.prepare import prepare
from udiff_pipelines.data.workers import process_map
from udiff_pipelines.geometry.topology import mesh_topology


class Folder:
    """Source files, and the data prepared from them."""

    def __init__(self, path):
        self.path, self.output, self.count = path / "source", path / "data", 0

    def add(self, name, content=None):
        """By default, a triangle unlike any other here, whose first corner is far along +X."""
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            return
        self.count += 1
        triangle = trimesh.Trimesh([[10, 0, 0], [0, 1, 0], [0, 0, self.count / 100]], [[0, 1, 2]])
        (triangle if content is None else content).export(path)

    def prepare(self, below="", **options):
        self.summary = prepare(self.path / below, self.output, **{"workers": 1} | options)
        self.data = PreparedData(self.output)
        return {record.source: record for record in self.data.records}

    def pointing(self, record):
        return np.round(2 * self.data.load(record.id).vertices[0]).tolist()


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def test_plain_folder(folder):
    box = trimesh.creation.box((2, 4, 6)).apply_translation((5, 5, 5))
    folder.add("closed.glb", box)
    folder.add("a/open.obj")
    folder.add("b/open.obj", "v 99 9 9\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 2 3 4\n")
    folder.add("soup.STL", box)
    folder.add("cloud.ply", trimesh.PointCloud(box.vertices))
    folder.add("broken.ply", "ply\n")
    folder.add("line.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n")
    folder.add("._closed.glb", "litter")
    rows = [
        {"file_name": "closed.glb", "text": ["a box", "a crate"], "category": "box"},
        {"file_name": "./closed.glb", "text": "a carton"},
        {"file_name": "gone.obj", "text": "nothing"},
    ]
    folder.add("metadata.jsonl", "\n".join(map(json.dumps, rows)))
    folder.add("a/metadata.csv", "file_name,text,split\nopen.obj,a sail,validation\n")
    records = folder.prepare(workers=2)
    assert set(records) == {"closed.glb", "a/open.obj", "b/open.obj", "soup.STL", "cloud.ply"}
    assert (records["closed.glb"].texts, records["closed.glb"].category) == (["a box", "a crate", "a carton"], "box")
    assert (records["a/open.obj"].texts, records["a/open.obj"].split) == (["a sail"], "test")
    assert set(folder.summary.skipped) == {"broken.ply", "line.obj"}
    assert folder.summary.unmatched == ["gone.obj"]
    for record in records.values():
        shape = folder.data.load(record.id)
        assert np.allclose(shape.bounds.sum(axis=0), 0) and shape.extents.max() == pytest.approx(1 / 1.1)


@pytest.mark.parametrize(
    "table",
    [
        '\ufefffile_name,text,category\r\nin/a.obj,"a café ""robe"", long",dress\r\n,,\r\n'.encode(),
        'sep=;\nFile Name;Category;Text\nin\\a.obj; dress ;"a café ""robe"",\nlong"\n'.encode("cp1252"),
        'My shapes\n\nfile_name\tcaption\tcategory\t\nin/a.obj\ta café "robe", long\tdress\t\n'.encode("utf-16"),
    ],
)
def test_spreadsheet_tables(folder, table):
    folder.add("in/a.obj")
    folder.add("metadata.csv", table)
    record = folder.prepare()["in/a.obj"]
    assert (record.texts, record.category) == (['a café "robe", long'], "dress")


def test_names_match_in_any_letter_case(folder):
    folder.add("in/Dress.obj")
    folder.add("metadata.csv", "file_name,category\nIN/dress.OBJ,Dress\n")
    assert folder.prepare()["in/Dress.obj"].category == "dress"


@pytest.mark.parametrize("delimiter", ",;\t")
def test_caption_lists_as_spreadsheets_save_them(folder, delimiter):
    folder.add("aaa.obj")
    folder.add("bbb.obj")
    folder.add("captions.csv", f'My list\n\naaa{delimiter}"A kite, red."\nbbb{delimiter}A hat.{delimiter}\n')
    assert [record.texts for record in folder.prepare().values()] == [["A kite, red."], ["A hat."]]


@pytest.mark.parametrize(
    ("name", "table", "cause"),
    [
        ("metadata.csv", "name,text\na.obj,x\n", "file_name column"),
        ("metadata.csv", "file_name,words\na.obj,x\n", "text or category"),
        ("metadata.csv", "file_name,text\na.obj,red, long\n", "line 2 has more cells"),
        ("metadata.csv", 'file_name,text\na.obj,"red\nb.obj,blue\n', "line 2 opens a quote"),
        ("metadata.jsonl", '{"file_name": "a.obj"}\n{"file', "line 2 is not JSON"),
        ("captions.csv", "a,red,checked\n", "line 1 has more than an id and a caption"),
        ("metadata.jsonl", '{"text": "x"}', "line 1 has no file_name"),
    ],
)
def test_bad_table_stops_before_any_work(folder, name, table, cause):
    folder.add("a.obj")
    folder.add(name, table)
    with pytest.raises(ValueError, match=cause):
        folder.prepare()
    assert not folder.output.exists()


def test_deep_fashion(folder):
    for garment in range(1, 7):
        for pose in (1, 2, 3):
            folder.add(f"point_cloud/{garment}/{garment}-{pose}.ply")
    folder.add("filtered_registered_mesh/1-1/model_cleaned.obj")
    folder.add("featureline_annotation/1/1-1/neck_1_1.ply")
    folder.add("cloth_type_list.txt", "long_pants 1 2 3\r\ndress 4 5 6 \r\n")
    splits = set()
    for seed in range(4):
        records = folder.prepare(test_fraction=0.5, seed=seed)
        pairs = {(name.split("/")[1][0], record.split) for name, record in records.items()}
        assert (len(records), len(pairs)) == (18, 6)
        assert sum(split == "test" for _, split in pairs) == 3
        splits.add(frozenset(pairs))
    assert len(splits) > 1
    assert records["filtered_registered_mesh/1-1/model_cleaned.obj"].category == "long_pants"
    assert {record.category for record in folder.prepare("point_cloud/5").values()} == {"dress"}


def test_shapenet(folder):
    first, second = "03001627/abc/model.obj", "04379243/def/models/model_normalized.obj"
    folder.add(first)
    folder.add(second)
    folder.add("taxonomy.json", '[{"synsetId": "03001627", "name": "chair,seat"}]')
    folder.add(
        "captions.tablechair.csv", 'id,modelId,description,category\n1,abc,"tall, thin",Chair\n2,abc,oak,Chair\n'
    )
    records = folder.prepare()
    assert (records[first].texts, records[first].category) == (["tall, thin", "oak"], "chair")
    assert folder.pointing(records[first]) == [0, 0, 1]
    assert folder.pointing(records[second]) == [-1, 0, 0]


def test_garment_code_data(folder):
    for design in "ABCD":
        for body in "default_body/data", "random_body":
            for kind in "sim", "boxmesh":
                folder.add(f"garments_5000_0/{body}/rand_{design}/rand_{design}_{kind}.ply")
    records = folder.prepare(test_fraction=0.5)
    assert len(records) == 8
    assert len({(name.split("/")[-1], record.split) for name, record in records.items()}) == 4


def test_objaverse(folder):
    folder.add("glbs/000-000/aaa.glb")
    folder.add("glbs/000-001/bbb.glb")
    folder.add("glbs/000-001/ccc.glb.tmp", "half")
    folder.add("Cap3D_automated_Objaverse.csv", 'aaa,"A kite, red."\nccc,A hat.\n')
    assert [record.texts for record in folder.prepare().values()] == [["A kite, red."], []]
    assert (folder.summary.unmatched, folder.summary.skipped) == (["ccc"], {})


@pytest.mark.parametrize(
    ("axes", "expected"), [({"up": "x"}, [0, 1, 0]), ({"up": "z"}, [1, 0, 0]), ({"up": "Z", "front": "-x"}, [0, 0, -1])]
)
def test_axes(folder, axes, expected):
    folder.add("a.obj")
    assert folder.pointing(folder.prepare(**axes)["a.obj"]) == expected


def test_rerun_redoes_only_what_changed(folder):
    for name in "abc":
        folder.add(f"{name}.obj")
    before = folder.prepare()
    (folder.output / "index.jsonl").unlink()
    assert folder.prepare() == before and folder.summary.reused == 3
    folder.add("a.obj")
    (folder.path / "c.obj").unlink()
    after = folder.prepare()
    assert after["a.obj"].id != before["a.obj"].id and after["b.obj"] == before["b.obj"]
    assert len(list((folder.output / "shapes").iterdir())) == 2
    folder.prepare(up="z")
    assert folder.summary.reused == 0


def test_other_files_are_never_overwritten(folder):
    folder.add("a.obj")
    folder.output.mkdir()
    (folder.output / "thesis.txt").touch()
    for output in folder.output, folder.path, folder.path / "a.obj":
        with pytest.raises(OSError, match="new or empty folder"):
            prepare(folder.path, output)
    assert [path.name for path in folder.output.iterdir()] == ["thesis.txt"]


def test_large_shapes_are_reduced_faithfully(folder):
    ball = trimesh.creation.icosphere(6)
    ball.update_faces(ball.triangles_center[:, 1] < 0.7)
    points = ball.triangles_center
    folder.add("mesh.ply", ball)
    folder.add("cloud.ply", trimesh.PointCloud(points))
    cloud, mesh = (folder.data.load(record.id) for record in folder.prepare().values())
    assert all(300_000 < path.stat().st_size < 400_000 for path in (folder.output / "shapes").iterdir())
    assert mesh_topology(mesh).is_clean(1) and mesh.area == pytest.approx(ball.area / 2.2**2, rel=0.005)
    assert KDTree(cloud.vertices).query(mesh.vertices)[0].max() < 0.016  # the diagonal of a cell at this density


class Colourist(Captioner):
    """Says how many pictures it has seen, and that each is grey."""

    seen = 0

    def load(self):
        pass

    def describe(self, image, category=None):
        assert np.ptp(image) > 50 and not np.ptp(image, axis=2).any()
        self.seen += 1
        return f" a 3D model of a gray shape {self.seen} on a white background. It is"


def test_only_bare_shapes_are_captioned_and_only_once(folder):
    folder.add("a.obj")
    folder.add("b.obj", trimesh.creation.box())
    folder.add("c.ply", trimesh.PointCloud(trimesh.creation.icosphere().vertices))
    folder.add("metadata.csv", "file_name,text\na.obj,mine\n")
    captioner = Colourist()
    for _ in range(2):
        texts = [record.texts for record in folder.prepare(captioner=captioner).values()]
        assert texts == [["mine"], ["a shape 1"], ["a shape 2"]]
    assert folder.prepare()["b.obj"].texts == []
    assert tidy_caption("a black and white moth.", coloured=True) == "a black and white moth"


def test_a_model_from_transformers_writes_the_caption(folder, tmp_path):
    import torch
    import transformers

    tiny = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    vocabulary = {word: index for index, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "sail"])}
    text = tiny | {"vocab_size": 6, "bos_token_id": 2, "sep_token_id": 3, "eos_token_id": 3}
    config = transformers.BlipConfig(text_config=text, vision_config=tiny | {"image_size": 32})
    model = transformers.BlipForConditionalGeneration(config)
    with torch.no_grad():
        model.text_decoder.get_output_embeddings().bias[5] = 100
    model.save_pretrained(tmp_path / "blip")
    images = transformers.BlipImageProcessorPil(size={"height": 32, "width": 32})
    transformers.BlipProcessor(images, transformers.BertTokenizer(vocabulary)).save_pretrained(tmp_path / "blip")
    folder.add("a.obj")
    [caption] = folder.prepare(captioner=Captioner(str(tmp_path / "blip")))["a.obj"].texts
    assert caption == "sail"


def test_a_crash_costs_only_its_own_job():
    jobs = [("1",), ("__import__('os')._exit(1)",), ("3",), ("4",)]
    assert list(process_map(eval, jobs, 2, "crashed")) == [1, "crashed", 3, 4]


def test_command_prints_a_summary(folder):
    folder.add("a.obj")
    folder.add("b.obj", "")
    app = typer.Typer()
    app.command()(command)
    result = CliRunner().invoke(app, [str(folder.path), "-o", str(folder.output), "--up", "-z", "--workers", "1"])
    assert result.exit_code == 0
    assert "Shapes: 1 (1 train, 0 test)" in result.stdout and "b.obj: it is empty" in result.stdout


def test_two_ranks_match_one(folder, tmp_path):
    for name in "abcde":
        folder.add(f"{name}.obj")
    script = tmp_path / "ranks.py"
    script.write_text(
        "import sys\nfrom udiff_pipelines.data.prepare import prepare\n"
        "prepare(*sys.argv[1:], workers=1, progress=lambda jobs, total, desc: print(f'share {total}.') or jobs)\n"
    )
    launch = "-m accelerate.commands.launch --multi_gpu --num_processes 2 --num_machines 1 --main_process_ip 127.0.0.1"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = [sys.executable, *launch.split(), f"--main_process_port={port}", script, folder.path, tmp_path / "two"]
    environment = os.environ | {"ACCELERATE_USE_CPU": "true"}
    printed = subprocess.run(
        arguments, env=environment, stdout=subprocess.PIPE, text=True, check=True, timeout=300
    ).stdout
    assert "share 3." in printed and "share 2." in printed
    assert PreparedData(tmp_path / "two").records == list(folder.prepare().values())


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere, workers run the script again.")
def test_a_script_needs_no_main_guard(folder, tmp_path):
    for name in "abc":
        folder.add(f"{name}.obj")
    script = tmp_path / "plain.py"
    script.write_text(
        "import sys\nfrom udiff_pipelines.data.prepare import prepare\nprepare(*sys.argv[1:], workers=2)\n"
    )
    subprocess.run([sys.executable, script, folder.path, tmp_path / "data"], check=True, timeout=300)
    assert len(PreparedData(tmp_path / "data").records) == 3
