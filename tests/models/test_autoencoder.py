import pytest
import torch
from tiny import randomised, seeded, tube

from udiff_pipelines import UDFAutoencoder
from udiff_pipelines.models.blocks import depth_to_space, space_to_depth


def test_patches_fold_and_unfold():
    volume = torch.randn(2, 3, 8, 8, 8, generator=seeded())
    patches = space_to_depth(volume, 4)
    assert set(patches[1, :, 0, 1, 0].tolist()) == set(volume[1, :, :4, 4:, :4].flatten().tolist())
    assert torch.equal(depth_to_space(patches, 4), volume)


def test_quantising_finds_the_nearest_code():
    torch.manual_seed(0)
    codec, latents = UDFAutoencoder(num_vq_embeddings=100), torch.randn(2, 3, 8, 8, 8)
    codes = codec.codebook.detach()
    nearest = (latents.movedim(1, -1)[..., None, :] - codes).norm(dim=-1).argmin(dim=-1)
    assert torch.equal(codec.quantise(latents).movedim(1, -1), codes[nearest])


@pytest.mark.parametrize("codes", [64, 0])
def test_training_reaches_every_weight_and_sees_what_decoding_gives(codes):
    torch.manual_seed(0)
    codec = randomised(UDFAutoencoder(resolution=32, num_vq_embeddings=codes))
    udf = codec.field_of(tube())[None]
    coarse, fine = codec.encode(udf)
    assert coarse.shape[1:] == codec.coarse_shape == (3, 8, 8, 8)
    rebuilt, penalty = codec(udf, torch.zeros_like(coarse))
    assert torch.allclose(rebuilt, codec.decode(coarse, fine), atol=1e-5)
    ((rebuilt - udf).abs().mean() + penalty).backward()
    assert all(weight.grad.any() for weight in codec.parameters())
