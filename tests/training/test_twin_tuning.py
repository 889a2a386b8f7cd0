import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from tiny import prepared

from udiff_pipelines import UDiFFPipeline
from udiff_pipelines.pipelines.schedule import make_scheduler
from udiff_pipelines.training.twins import GAP_WEIGHT, twin_loss

SCRIPT = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "training" / "tune_on_twins.py"))


@pytest.mark.parametrize("size", [0.5, 2])
def test_answering_with_the_rival_costs_the_same_more_however_far_it_is(size):
    clean, gap = torch.randn(1, 1, 8, 8, 8), torch.full((1, 1, 8, 8, 8), size)
    batch = {"clean": clean, "gap": gap, "stray": torch.ones(1), "noise_level": torch.zeros(1)}
    batch |= {"condition": None, "partial": torch.zeros_like(clean)}

    def loss(answer):
        return twin_loss(make_scheduler(), lambda *_: SimpleNamespace(sample=answer), batch, clean).item()

    assert loss(clean) == pytest.approx(0, abs=1e-5)
    assert loss(clean + gap) == pytest.approx(size + GAP_WEIGHT)


def test_only_the_generator_is_tuned(tiny_pipeline, tmp_path):
    tiny_pipeline.save_pretrained(tmp_path / "base")
    SCRIPT.main(Path(prepared(tmp_path / "data")), tmp_path / "tuned", str(tmp_path / "base"), steps=3, families=3)
    tuned = UDiFFPipeline.from_pretrained(tmp_path / "tuned")
    assert not torch.equal(tuned.unet.position, tiny_pipeline.unet.position)
    assert torch.equal(tuned.caption_bank.prototypes, tiny_pipeline.caption_bank.prototypes)
