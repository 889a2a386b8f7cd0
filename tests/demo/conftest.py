from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from gradio_client import Client
from PIL import Image, ImageColor

from udiff_pipelines.demo.server import serving


class SheetPipeline:
    """Makes one sheet that faces +Z and widens with the seed. The prompt names its left and right colours."""

    config = SimpleNamespace(num_inference_steps=2, guidance_scale=2.5)

    def __init__(self):
        self.calls = []
        self.before_step = lambda step: None

    def __call__(self, prompt, generator, callback_on_step_end, **options):
        self.calls.append({"prompt": prompt} | options)
        for step in range(2):
            self.before_step(step)
            callback_on_step_end(self, step, 0, {})
        corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) / 2
        widths = [1 + source.initial_seed() % 10 / 100 for source in generator]
        sheets = [trimesh.Trimesh(corners * [width, 1, 1], [[0, 1, 2], [0, 2, 3]]) for width in widths]
        return ([self.paint(sheet, prompt or "") for sheet in sheets],)

    def paint(self, mesh, prompt, seed=0):
        names = [word for word in prompt.split() if word in ImageColor.colormap] or ["grey"]
        image = Image.new("RGB", (64, 64), names[0])
        image.paste(names[-1], (32, 0, 64, 64))
        uv = 0.5 + 0.8 * mesh.vertices[:, :2]
        return trimesh.Trimesh(mesh.vertices, mesh.faces, visual=trimesh.visual.TextureVisuals(uv, image=image))


@pytest.fixture(scope="module")
def running():
    pipelines = {"udiff-garments": SheetPipeline(), "udiff-wings": SheetPipeline()}
    pipelines["udiff-wings"].config = SimpleNamespace(num_inference_steps=2, guidance_scale=4.0)
    with serving(pipelines) as page:
        yield page


@pytest.fixture
def app(running):
    """The real server on loopback, over sheets."""
    for pipe in running.studio.pipelines.values():
        pipe.__init__()
    return running


@pytest.fixture
def pipe(app):
    return app.studio.pipelines["udiff-garments"]


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    """Makes a new visitor of a page."""
    clients, folder = [], tmp_path_factory.mktemp("downloads")

    def connect(page):
        url = page.blocks.local_url
        clients.append(Client(url, verbose=False, analytics_enabled=False, download_files=folder))
        return clients[-1]

    yield connect
    with ThreadPoolExecutor(64) as pool:  # Each takes a second to close.
        list(pool.map(Client.close, clients))
