import json
import os
import socket
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
import trimesh
from accelerate import Accelerator
from safetensors.torch import load_file
from tiny import TINY, prepared, seeded, tube

from udiff_pipelines import UDiFFPipeline, to_unit_frame
from udiff_pipelines.data.dataset import PreparedData
from udiff_pipelines.training import run
from udiff_pipelines.training.config import TrainingConfig
from udiff_pipelines.training.loop import Trainer


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return prepared(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def train(data, tiny_encoder):
    def train(folder, *overrides, data=data, init_from=None):
        config = TrainingConfig.load(overrides=[*TINY, f"encoder={tiny_encoder}", *overrides])
        return run.train(data, folder, config, Accelerator(cpu=True), init_from)

    return train


@pytest.fixture(scope="module")
def finished(train, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train(folder)
    return folder


def weights(folder):
    return torch.cat(
        [value.flatten() for path in sorted(folder.glob("*/diffusion*")) for value in load_file(path).values()]
    )


def test_the_generator_learns_what_the_captions_say(train, tmp_path):
    train(
        tmp_path,
        "generator={steps=150, batch_size=8, learning_rate=0.01}",
        "sheet.steps=0",
        "checkpoint_seconds=99",
        "validation_steps=75",
    )
    pipe = UDiFFPipeline.from_pretrained(tmp_path)
    truths = pipe.encode_shapes([to_unit_frame(tube(radius)) for radius in (0.12, 0.38)])
    for condition in ({"prompt": ["a narrow tube", "a wide tube"]}, {"category": ["narrow", "wide"]}):
        made = pipe(**condition, num_shapes_per_prompt=3, generator=seeded(), output_type="latent").meshes
        assert torch.cdist(made.flatten(1), truths.flatten(1)).argmin(dim=1).tolist() == [0, 0, 0, 1, 1, 1]

    log = [json.loads(line) for line in (tmp_path / "training" / "log.jsonl").read_text().splitlines()]
    assert [row["step"] for row in log if row["stage"] == "generator" and "validation_loss" in row] == [75, 150]
    assert "150 steps of batch 8" in pipe.card
    assert (tmp_path / "samples" / "generator-0000150.png").is_file()


@pytest.mark.parametrize(
    ("stage", "step"), [("wavelet", 1), ("generator", 0), ("generator", 3), ("fine", 2), ("sheet", 1)]
)
def test_a_resumed_run_ends_with_the_same_weights(train, finished, tmp_path, monkeypatch, stage, step):
    real_step = Trainer._step

    def dying_step(self, parts):
        if (self.stage.name, self.state.step) == (stage, step):
            raise KeyboardInterrupt
        return real_step(self, parts)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "_step", dying_step)
        train(tmp_path)
    train(tmp_path)
    assert torch.equal(weights(tmp_path), weights(finished))


def test_accumulating_and_checkpointing_change_nothing(train, finished, tmp_path):
    train(tmp_path, "gradient_accumulation_steps=2", "gradient_checkpointing=true")
    assert (weights(tmp_path) - weights(finished)).abs().mean() < 1e-6


def test_two_ranks_match_one(data, tiny_encoder, finished, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = f"--multi_gpu --num_processes 2 --num_machines 1 --main_process_ip 127.0.0.1 --main_process_port {port}"
    command = [sys.executable, "-m", "accelerate.commands.launch", *launch.split(), "-m", "udiff_pipelines.training"]
    command += [
        "--data",
        data,
        "--output_dir",
        tmp_path,
        *(f"--set={line}" for line in [*TINY, f"encoder={tiny_encoder}"]),
    ]
    result = subprocess.run(command, env=os.environ | {"ACCELERATE_USE_CPU": "true"}, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "on 2 x cpu" in result.stdout
    assert (weights(tmp_path) - weights(finished)).abs().mean() < 1e-6


def test_another_run_and_other_files_are_never_overwritten(train, finished, tmp_path):
    with pytest.raises(FileExistsError, match="differs in: seed"):
        train(finished, "seed=1")
    with pytest.raises(FileExistsError, match="differs in: data"):
        train(finished, data=prepared(tmp_path / "data", captioned=False))
    with pytest.raises(FileExistsError, match="other files"):
        train(tmp_path)


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_good_state(train, finished, tmp_path, monkeypatch):
    real_step = Trainer._step

    def poisoned_step(self, parts):
        if (self.stage.name, self.state.step) == ("generator", 2):
            parts[0]["coarse"].fill_(torch.nan)
        return real_step(self, parts)

    with monkeypatch.context() as patch, pytest.raises(FloatingPointError, match="generator"):
        patch.setattr(Trainer, "_step", poisoned_step)
        train(tmp_path)
    assert weights(tmp_path).isfinite().all()
    train(tmp_path)
    assert torch.equal(weights(tmp_path), weights(finished))


def test_data_without_captions_gives_an_unconditional_model(train, tmp_path):
    data = prepared(tmp_path / "data", captioned=False)
    train(
        tmp_path / "run", "use_partials=false", "encoder=never-loaded", "diffusion.prediction_type=epsilon", data=data
    )
    pipe = UDiFFPipeline.from_pretrained(tmp_path / "run")
    assert pipe(output_type="udf").meshes.isfinite().all()
    for condition in ({"category": "wide"}, {"partial": tube()}):
        with pytest.raises(ValueError, match="This checkpoint"):
            pipe(**condition)


@pytest.mark.parametrize("rank", [0, 2])
def test_fine_tuning_starts_from_the_checkpoint_and_adds_categories(train, finished, tmp_path, rank):
    data = PreparedData(prepared(tmp_path / "data"))
    data.write_index([replace(record, category="disc") for record in data.records])
    train(tmp_path / "run", "wavelet.steps=0", f"lora_rank={rank}", data=data.folder, init_from=str(finished))
    before, after = (UDiFFPipeline.from_pretrained(folder) for folder in (finished, tmp_path / "run"))
    assert after.categories == ["narrow", "wide", "disc"]
    change = (after.unet.backbone.conv_in.weight - before.unet.backbone.conv_in.weight).detach().flatten(1)
    assert 0 < change.abs().max() < 0.02
    assert (torch.linalg.matrix_rank(change, rtol=1e-2) <= 2) == bool(rank)


def test_the_sheet_predictor_learns_the_surface(train, tmp_path):
    pipe = train(tmp_path, "sheet={steps=150, learning_rate=0.01, ema_decay=0.5}", "checkpoint_seconds=99")
    truth = pipe.wavelet.field_of(shape := to_unit_frame(tube(0.38)))
    latents = pipe.encode_shapes([shape])
    rough = pipe.wavelet.decode(pipe.unet.unstandardise(latents))
    errors = [(field[0] - truth)[truth < 0.01].abs().mean() for field in (pipe.decode_latents(latents), rough)]
    assert errors[0] < errors[1] / 2


def test_tuning_keeps_the_sheet_predictor_only_if_it_trains_it(train, finished, tmp_path):
    assert UDiFFPipeline.from_pretrained(finished).sheet_predictor is not None
    train(tmp_path, "wavelet.steps=0", "sheet.steps=0", init_from=str(finished))
    assert UDiFFPipeline.from_pretrained(tmp_path).sheet_predictor is None


def test_a_sheet_predictor_that_cannot_be_trained_is_refused_at_once(train, tmp_path):
    data = PreparedData(prepared(tmp_path / "data"))
    data.write_shape("3", trimesh.PointCloud(tube().vertices))
    with pytest.raises(ValueError, match=r"3\.ply is a cloud"):
        train(tmp_path / "run", data=data.folder)
    with pytest.raises(ValueError, match="wavelet codec"):
        train(tmp_path / "run", "codec=autoencoder")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("codes", [512, 0])
def test_the_autoencoder_serves_the_same_trainer_and_pipeline(train, tmp_path, codes):
    codec = f"autoencoder={{steps=200, batch_size=1, model={{resolution=32, num_vq_embeddings={codes}}}}}"
    train(tmp_path, "codec=autoencoder", codec, "sheet.steps=0", "checkpoint_seconds=99")
    pipe = UDiFFPipeline.from_pretrained(tmp_path)
    assert pipe.fine_predictor is None
    assert pipe("a wide tube", partial=tube(), output_type="latent").meshes.shape == (1, 3, 8, 8, 8)

    truth = pipe.wavelet.field_of(shape := to_unit_frame(tube(0.38)))
    rebuilt = pipe(mesh=shape, strength=0, output_type="udf").meshes[0]
    assert (rebuilt - truth).abs().mean() < 0.5 * (truth - truth.median()).abs().mean()
