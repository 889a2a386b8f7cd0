"""The app over loopback, as visitors use it."""

import json
import threading
import zipfile
from pathlib import Path

import httpx
import numpy as np
import pytest
import trimesh
from gradio_client import handle_file
from gradio_client.exceptions import AppError
from PIL import Image
from tiny import seeded, tube

from udiff_pipelines import load_mesh
from udiff_pipelines.demo import limits
from udiff_pipelines.demo.scratch import sweep
from udiff_pipelines.demo.server import serving


def texture(mesh):
    return np.asarray(mesh.visual.material.baseColorTexture.convert("RGB"))


def downloads(client):
    return [Path(button["value"]) for button in client.predict(api_name="/export")]


def test_eight_visitors_at_once_each_get_their_own_prompt_and_seed(app, tiny_pipeline, visit, monkeypatch):
    tiny_pipeline.painter.resolution = 128
    # A random network's field has no real surface, so a tube's size stands for it.
    tiny_pipeline.extract_mesh = lambda udf, _: tube(0.1 + float(udf.sum()) % 0.3)
    wishes = [
        (prompt, seed) for prompt in ("a red tube", "a blue disc", "a red disc", "a blue tube") for seed in (1, 2)
    ]
    expected = [tiny_pipeline(prompt, generator=seeded(seed)).meshes[0] for prompt, seed in wishes]
    assert len({round(mesh.area, 5) for mesh in expected}) == 8

    monkeypatch.setitem(app.studio.pipelines, "udiff-garments", tiny_pipeline)
    clients = [visit(app) for _ in wishes]
    jobs = [
        client.submit(prompt, seed=seed, variants=1, api_name="/generate")
        for client, (prompt, seed) in zip(clients, wishes, strict=True)
    ]
    shown = [job.result()[0]["value"] for job in jobs]
    saved = [downloads(client)[0] for client in clients]
    for want, *paths in zip(expected, shown, saved, strict=True):
        for mesh in map(load_mesh, paths):
            assert np.allclose(mesh.triangles, want.triangles, atol=1e-6)
            assert np.array_equal(texture(mesh), texture(want))


def test_variants_settings_and_the_checkpoint_reach_the_pipeline(app, pipe, visit):
    viewer, gallery, status, *_ = visit(app).predict(
        "red", checkpoint="udiff-wings", seed=7, variants=3, guidance=5, api_name="/generate"
    )
    (call,) = app.studio.pipelines["udiff-wings"].calls
    assert not pipe.calls and call["guidance_scale"] == call["image_guidance_scale"] == 5
    assert [item["caption"] for item in gallery["value"]] == ["7", "8", "9"]
    assert status.startswith("Seed 7, 2 faces.") and load_mesh(viewer["value"]).extents[0] == pytest.approx(1.07)


def test_a_blank_form_gives_random_shapes(app, visit):
    client = visit(app)
    statuses = [client.predict("", api_name="/generate")[2] for _ in range(3)]
    assert len({status.split(",")[0] for status in statuses}) > 1 and "at random" in statuses[0]


def test_retexturing_keeps_the_shape_and_every_download_has_it(app, visit, tmp_path):
    client = visit(app)
    before = load_mesh(client.predict("red", seed=5, api_name="/generate")[0]["value"])
    client.predict("../blue <i> blue é", api_name="/retexture")
    glb, archive, ply, stl = downloads(client)
    assert glb.name == "blue-i-blue-5.glb"
    with zipfile.ZipFile(archive) as files:
        files.extractall(tmp_path / "obj")
    obj = tmp_path / "obj" / "blue-i-blue-5.obj"
    for path in (glb, obj, ply, stl):
        assert np.allclose(load_mesh(path).triangles, before.triangles)
    assert (texture(load_mesh(glb)) == [0, 0, 255]).all() and (texture(load_mesh(obj)) == [0, 0, 255]).all()
    assert (load_mesh(ply).visual.vertex_colors[:, :3] == [0, 0, 255]).all()


def test_a_photo_arrives_upright_and_on_white(app, pipe, visit, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.new("RGBA", (40, 20), (0, 0, 0, 0)).save(tmp_path / "mon été.png", exif=exif)
    visit(app).predict("", handle_file(tmp_path / "mon été.png"), api_name="/generate")
    image = pipe.calls[0]["image"]
    assert image.size == (20, 40) and image.getpixel((5, 5)) == (255, 255, 255)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"prompt": "x" * 501}, "Keep it to 500"),
        ({"prompt": "x" * 100_000}, "too long"),
        ({"seed": "soon"}, "whole number"),
        ({"seed": "-1"}, "whole number from 0"),
        ({"variants": 5}, "greater than maximum"),
        ({"guidance": "strong"}, "One of the inputs"),
        ({"checkpoint": "someone/model"}, "not in the list of choices"),
        ({"checkpoint": "."}, "not in the list of choices"),
        ({"photo": "words.png"}, "Upload a JPEG"),
        ({"partial": "words.ply"}, r"read words\.ply"),
        ({"partial": "words.txt"}, "Invalid file type"),
    ],
)
def test_mistakes_get_a_message_before_any_work(app, pipe, visit, tmp_path, request_, message):
    arguments = {"prompt": "red"} | request_
    for name in arguments.keys() & {"photo", "partial"}:
        (tmp_path / arguments[name]).write_text("Only words.")
        arguments[name] = handle_file(tmp_path / arguments[name])
    with pytest.raises(AppError, match=message):
        visit(app).predict(**arguments, api_name="/generate")
    assert not pipe.calls


def test_a_fault_is_logged_but_not_shown(app, pipe, visit, caplog):
    pipe.before_step = lambda step: {}["private detail"]
    with pytest.raises(AppError, match=r"^Something went wrong on the server\. Try another seed or prompt\.$"):
        visit(app).predict("red", api_name="/generate")
    assert "private detail" in caplog.text


def test_retexturing_needs_ones_own_shape_that_is_still_there(app, visit):
    owner, other = visit(app), visit(app)
    owner.predict("red", seed=6, api_name="/generate")
    with pytest.raises(AppError, match="Generate a shape first"):
        other.predict("blue", api_name="/retexture")
    with pytest.raises(AppError, match="Describe the new look"):
        owner.predict(" ", api_name="/retexture")
    sweep(app.studio.folder, max_age=-1)
    with pytest.raises(AppError, match="again with seed 6"):
        owner.predict("blue", api_name="/retexture")


def test_only_uploads_are_read(app, pipe, visit, tmp_path):
    tube().export(tmp_path / "private.ply")
    api = app.blocks.local_url + "gradio_api/"
    assert httpx.get(f"{api}file={tmp_path / 'private.ply'}").status_code == 403

    generate = next(index for index, event in app.blocks.fns.items() if event.api_name == "generate")
    for number, path in enumerate([str(tmp_path / "private.ply"), app.blocks.local_url + "part.ply"]):
        part = {"path": path, "meta": {"_type": "gradio.FileData"}}
        data = ["red", None, part, "Top", 0.5, "udiff-garments", "", 1, 2.5]
        session = {"session_hash": str(number)}
        httpx.post(api + "queue/join", json={"data": data, "fn_index": generate} | session)
        assert "among the uploads" in httpx.get(api + "queue/data", params=session, timeout=60).text

    files = trimesh.exchange.gltf.export_gltf(tube(), merge_buffers=True)
    scene = json.loads(files.pop("model.gltf"))
    (tmp_path / "private.bin").write_bytes(files.popitem()[1])
    scene["buffers"][0]["uri"] = str(tmp_path / "private.bin")
    (tmp_path / "part.gltf").write_text(json.dumps(scene))
    assert load_mesh(tmp_path / "part.gltf").area > 0
    with pytest.raises(AppError, match=r"private\.bin"):
        visit(app).predict("red", partial=handle_file(tmp_path / "part.gltf"), api_name="/generate")
    assert not pipe.calls


def test_uploads_and_requests_are_bounded(app):
    api = app.blocks.local_url + "gradio_api/"
    upload = {"files": ("big.ply", bytes(limits.MAX_UPLOAD_BYTES + 1))}
    assert httpx.post(api + "upload", files=upload, timeout=60).status_code == 413
    request = {"data": ["x" * (limits.MAX_UPLOAD_BYTES + 2**21)]}
    assert httpx.post(api + "call/generate", json=request, timeout=60).status_code == 413


def test_the_queue_is_bounded(app, pipe):
    resume = threading.Event()
    pipe.before_step = lambda step: resume.wait(60)
    request = {"data": ["red", None, None, "Top", 0.5, "udiff-garments", "", 1, 2.5]}
    with httpx.Client(base_url=app.blocks.local_url + "gradio_api/", timeout=60) as client:
        replies = [client.post("call/generate", json=request) for _ in range(limits.MAX_WAITING + 3)]
        resume.set()
        taken = [reply.json()["event_id"] for reply in replies if reply.is_success]
        assert limits.MAX_WAITING <= len(taken) <= limits.MAX_WAITING + 1
        assert "Queue is full" in replies[-1].text
        assert "event: complete" in client.get(f"call/generate/{taken[-1]}").text


def test_the_app_stays_private_and_leaves_no_files(pipe, monkeypatch):
    monkeypatch.setenv("GRADIO_SERVER_NAME", "127.0.0.2")
    with serving({"sheets": pipe}) as page:
        assert page.blocks.server.config.host == "127.0.0.1"
        assert not page.blocks.share and not page.blocks.analytics_enabled
    assert not page.studio.folder.exists()


def test_a_port_in_use_is_named(app, pipe):
    port = app.blocks.server_port
    with pytest.raises(OSError, match=f"port {port}. Try another --port"), serving({"sheets": pipe}, port=port):
        pass
