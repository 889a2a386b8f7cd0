import numpy as np
import pytest
import torch
from tiny import seeded

from udiff_pipelines.geometry.splat import REACH, splat_points
from udiff_pipelines.training.config import PRESETS, TrainingConfig
from udiff_pipelines.training.optimizer import Muon, orthogonalise


@pytest.mark.parametrize("path", sorted(PRESETS.glob("*.toml")), ids=lambda path: path.stem)
def test_every_preset_loads_by_name_or_path_and_can_be_capped(path):
    config = TrainingConfig.load(path.stem)
    assert config == TrainingConfig.load(str(path))
    assert config.capped(3).generator.steps == 3 < config.generator.steps


def test_overrides_need_no_quotes():
    config = TrainingConfig.load(overrides=["encoder=org/clip", "fine.learning_rate = 1", "fine.model.patch_size=2"])
    assert (config.encoder, config.fine.learning_rate, config.fine.model["patch_size"]) == ("org/clip", 1.0, 2)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("generator.step=1", "no setting 'generator.step'"),
        ("generator.steps=many", "type int"),
        ("generator.batch_size=0", "can't be 0"),
        ("generator.loss=huber", "mse, rms, l1"),
        ("just words", "generator.steps=100"),
    ],
)
def test_bad_overrides_are_named(override, message):
    with pytest.raises(ValueError, match=message):
        TrainingConfig.load(overrides=[override])


@pytest.mark.parametrize("shape", [(3, 8, 40), (2, 40, 8)])
def test_orthogonalising_approaches_the_polar_factor(shape):
    matrices = torch.randn(shape, generator=seeded())
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    scales = left.mT @ orthogonalise(matrices) @ right.mT
    assert torch.allclose(scales, torch.diag_embed(scales.diagonal(dim1=1, dim2=2)), atol=1e-3)
    assert (scales.diagonal(dim1=1, dim2=2) - 1).abs().max() < 0.35


def test_muon_agrees_with_torchs_own():
    ours, theirs = (torch.nn.Parameter(torch.zeros(8, 24)) for _ in range(2))
    optimizers = Muon([ours], [], 0.01), torch.optim.Muon([theirs], 0.01, 0.02, adjust_lr_fn="match_rms_adamw")
    for seed in range(3):
        for weight, optimizer in zip((ours, theirs), optimizers, strict=True):
            weight.grad = torch.randn(8, 24, generator=seeded(seed))
            optimizer.step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()


def test_splats_agree_with_brute_force():
    points = np.random.default_rng(0).uniform(-0.5, 0.5, (40, 3))
    nodes = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 32)[::4]] * 3, indexing="ij"), axis=-1)
    cells = np.linalg.norm(nodes[..., None, :] - points, axis=-1).min(axis=-1) / (4 / 31)
    np.testing.assert_allclose(splat_points(points, 8, 32), 255 * np.maximum(1 - cells / REACH, 0), atol=1)
