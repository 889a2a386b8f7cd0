import json
import shutil

import pytest
import torch
from tiny import seeded

from udiff_pipelines import UDiFFPipeline
from udiff_pipelines.pipelines.card import write_card


@pytest.fixture
def saved(tiny_pipeline, tmp_path):
    tiny_pipeline.save_pretrained(tmp_path / "model é")
    return tmp_path / "model é"


def edit_index(folder, name="model_index.json", **changes):
    path = folder / name
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_saved_pipeline_makes_the_same_fields(tiny_pipeline, saved, tmp_path):
    loaded = UDiFFPipeline.from_pretrained(saved)
    fields = [pipe("a tube", generator=seeded(), output_type="udf").meshes for pipe in (tiny_pipeline, loaded)]
    assert torch.equal(*fields)
    assert {path.suffix for path in saved.rglob("*") if path.is_file()} == {".json", ".md", ".safetensors"}

    loaded.save_pretrained(tmp_path / "copy")
    assert (tmp_path / "copy" / "README.md").read_text() == (saved / "README.md").read_text()
    assert not any("_name_or_path" in path.read_text() for path in (tmp_path / "copy").rglob("*.json"))


def test_a_failed_save_leaves_the_old_checkpoint(tiny_pipeline, saved, monkeypatch):
    before = {path: path.read_bytes() for path in saved.rglob("*") if path.is_file()}
    tiny_pipeline.caption_bank.prototypes.zero_()

    def full_disk(*args, **kwargs):
        raise OSError("No space left on device")

    monkeypatch.setattr(tiny_pipeline.wavelet, "save_pretrained", full_disk)
    with pytest.raises(OSError, match="No space"):
        tiny_pipeline.save_pretrained(saved)
    assert {path: path.read_bytes() for path in saved.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: shutil.rmtree(folder), "no checkpoint .*udiff-garments"),
        (lambda folder: (folder / "model_index.json").unlink(), "no model_index.json"),
        (lambda folder: (folder / "model_index.json").write_text("{"), "damaged"),
        (lambda folder: shutil.rmtree(folder / "unet"), "incomplete: unet"),
        (lambda folder: next(folder.glob("unet/*.safetensors")).write_bytes(b"1234"), "unet"),
        (lambda folder: edit_index(folder, "unet/config.json", transformer_layers=2), "lacks some of the weights"),
        (lambda folder: edit_index(folder, format_version=99), "newer udiff-pipelines"),
        (lambda folder: edit_index(folder, unet=["their_code", "Model"]), "never loaded"),
    ],
)
def test_a_bad_checkpoint_is_explained(saved, damage, message):
    damage(saved)
    with pytest.raises((OSError, ValueError), match=message):
        UDiFFPipeline.from_pretrained(saved)


def test_users_words_stay_text_in_a_card():
    row = write_card({"Categories": "<img src=x>|[a](b)\n# c"}).splitlines()[-1]
    assert row.startswith("| Categories |")
    assert row.count("|") == 3
    assert not set("<>[]") & set(row)
