import pytest
import torch
import transformers
from PIL import Image
from tiny import seeded
from torch.nn.functional import normalize

from udiff_pipelines import UDiFFUNet3DConditionModel
from udiff_pipelines.models.blocks import depth_to_space
from udiff_pipelines.models.caption_bank import CaptionBank
from udiff_pipelines.models.encoder import Encoder
from udiff_pipelines.training.config import TrainingConfig


def test_the_paper_preset_has_the_papers_size():
    with torch.device("meta"):
        unet = UDiFFUNet3DConditionModel(**TrainingConfig.load("paper").generator.model)
    assert round(unet.num_parameters() / 1e6) == 31


def test_every_input_reaches_the_output_and_zeros_say_nothing(tiny_pipeline):
    unet, sample = tiny_pipeline.unet, torch.randn(2, 1, 8, 8, 8, generator=seeded())
    plain = unet(sample, 500).sample
    assert plain.shape == sample.shape
    assert torch.equal(unet(sample, 500, torch.zeros(2, 16), torch.zeros_like(sample)).sample, plain)
    for changed in (unet(sample, 100), unet(sample, 500, torch.ones(2, 3, 16)), unet(sample, 500, None, sample)):
        assert (changed.sample - plain).abs().max() > 1e-3


def test_depth_to_space_puts_each_channel_in_its_own_corner():
    volume = torch.arange(8.0).reshape(1, 8, 1, 1, 1).expand(1, 8, 3, 3, 3)
    assert torch.equal(depth_to_space(volume, 2)[0, 0], torch.arange(8.0).reshape(2, 2, 2).tile(3, 3, 3))


def test_the_towers_agree_with_the_whole_model(tiny_encoder):
    texts, image = ["a red tube", "a wide blue disc"], Image.linear_gradient("L").convert("RGB")
    whole = transformers.CLIPModel.from_pretrained(tiny_encoder)(
        **transformers.AutoTokenizer.from_pretrained(tiny_encoder)(texts, padding=True, return_tensors="pt"),
        **transformers.CLIPImageProcessorPil.from_pretrained(tiny_encoder)(image, return_tensors="pt"),
    )
    encoder = Encoder(tiny_encoder)
    assert torch.allclose(encoder.embed_texts(texts), whole.text_embeds, atol=1e-5)
    assert torch.allclose(encoder.embed_images([image]), whole.image_embeds, atol=1e-5)


def test_a_missing_encoder_says_what_to_do(tmp_path):
    with pytest.raises(OSError, match="--encoder"):
        Encoder(str(tmp_path / "absent")).embed_texts(["a tube"])


def test_an_image_becomes_the_caption_that_it_matches():
    bank = CaptionBank(16, num_prototypes=4)
    bank.prototypes.copy_(torch.eye(4, 16))
    image = normalize(torch.eye(16)[2] + 5 * torch.eye(16)[9], dim=0)  # Mostly in a direction that no caption has.
    assert torch.allclose(bank.from_images(image[None]), bank.prototypes[2], atol=1e-3)
