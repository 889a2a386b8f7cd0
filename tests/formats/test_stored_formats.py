"""Each numbered folder holds what that version of the formats stored. They are never changed, and must always open."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from accelerate import Accelerator
from safetensors.torch import load_file
from tiny import seeded

from udiff_pipelines import UDFAutoencoder, UDiFFPipeline, UDiFFSheetPredictor
from udiff_pipelines.data import dataset
from udiff_pipelines.pipelines import storage
from udiff_pipelines.training import state
from udiff_pipelines.training.config import TrainingConfig
from udiff_pipelines.training.run import train

VERSIONS = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.fixture(params=VERSIONS, ids=lambda path: path.name)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))


def test_each_current_format_has_a_sample():
    assert {str(module.FORMAT_VERSION) for module in (dataset, storage, state)} <= {path.name for path in VERSIONS}


def test_a_checkpoint_gives_the_field_that_it_gave(stored):
    pipe, expected = UDiFFPipeline.from_pretrained("checkpoint"), load_file("expected.safetensors")
    part = dataset.PreparedData("data").load("narrow").vertices
    field = pipe(category="wide", partial=part, generator=seeded(), output_type="udf").meshes
    assert torch.allclose(field, expected["field"], atol=1e-4)
    codec = UDFAutoencoder.from_pretrained("autoencoder")
    assert torch.allclose(codec.decode(*codec.encode(expected["field"])), expected["rebuilt"], atol=1e-4)


def test_a_sheet_predictor_gives_the_distances_that_it_gave(stored):
    predictor, expected = UDiFFSheetPredictor.from_pretrained("sheet_predictor"), load_file("sheet.safetensors")
    assert torch.allclose(predictor(expected["coarse"]), expected["distances"], atol=1e-5)


def test_prepared_data_opens_whole(stored):
    data = dataset.PreparedData("data")
    assert [(record.texts, record.category, record.split) for record in data.records] == [
        (["a wide tube"], "wide", "train"),
        (["a narrow tube"], "narrow", "test"),
    ]
    assert data.load("wide").area == pytest.approx(2.591, abs=0.01)
    assert data.load("narrow").vertices.shape == (96, 3)


def test_a_run_goes_on_from_its_state(stored):
    config = TrainingConfig.load("run.toml", ["generator.steps=3"])
    pipe = train("data", "run", config, Accelerator(cpu=True), "checkpoint")
    assert [json.loads(line)["step"] for line in Path("run/training/log.jsonl").read_text().splitlines()] == [2, 3]
    assert torch.allclose(pipe.unet.position, load_file("expected.safetensors")["position"], atol=1e-5)
