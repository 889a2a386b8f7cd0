import numpy as np
import pytest
import pywt
import torch
from tiny import seeded, tube

from udiff_pipelines import WaveletUDFTransform, to_unit_frame, udf_to_mesh
from udiff_pipelines.data.garments.garment import make_garment
from udiff_pipelines.evaluation.surface import surface_error
from udiff_pipelines.training.losses import wavelet_loss


@pytest.mark.parametrize(("resolution", "levels"), [(128, 2), (256, 3)])
def test_compresses_as_the_paper_does(resolution, levels):
    wavelet = WaveletUDFTransform(resolution, levels)
    with torch.no_grad():
        coarse, fine = wavelet.encode(torch.full((1, 1, *[resolution] * 3), 0.1))
    assert coarse.shape[1:] == wavelet.coarse_shape == (1, 32, 32, 32)
    assert fine.shape == (1, 1, 64, 64, 64)
    assert torch.allclose(coarse, torch.tensor(0.1), atol=1e-6)
    assert fine.abs().max() < 1e-6


def test_downsampling_matches_pywavelets_away_from_the_border():
    volume = torch.rand(1, 1, 48, 48, 48, generator=seeded())
    ours = WaveletUDFTransform(48, 1).downsample(volume).detach()[0, 0].numpy()
    theirs = pywt.dwtn(volume[0, 0].numpy(), "bior6.8", mode="periodization")["aaa"] / 2**1.5
    inner = (slice(5, -5),) * 3
    np.testing.assert_allclose(ours[inner], theirs[inner], atol=1e-5)


@pytest.mark.parametrize("name", ["haar", "bior3.3", "bior6.8"])
def test_one_level_is_lossless_and_two_keep_the_surface(name):
    volume = torch.rand(2, 1, 16, 16, 16, generator=seeded())
    assert torch.allclose(WaveletUDFTransform(16, 1, wavelet=name)(volume), volume, atol=1e-6)
    wavelet = WaveletUDFTransform(64, 2, wavelet=name)
    rebuilt = wavelet(wavelet.field_of(tube())[None]).detach()[0, 0]
    radii = np.hypot(*udf_to_mesh(rebuilt.numpy()).vertices[:, ::2].T)
    assert abs(np.median(radii) - 0.25) < 0.004


def test_learning_both_filters_brings_the_surface_closer():
    wavelet = WaveletUDFTransform()
    style = {"kind": "skirt", "length": "midi", "cut": "pleated", "hem": "level"}
    seen, unseen = (to_unit_frame(make_garment(style, np.random.default_rng(seed))) for seed in range(2))
    batch = {"udf": wavelet.field_of(seen)[None]}
    start = {name: value.clone() for name, value in wavelet.state_dict().items()}

    def error():
        return surface_error(udf_to_mesh(wavelet(wavelet.field_of(unseen)[None]).detach()[0, 0]), unseen, 2000)

    before, optimizer = error(), torch.optim.Adam(wavelet.parameters(), 2e-3)
    for _ in range(40):
        optimizer.zero_grad()
        wavelet_loss(wavelet, batch, None, "mse").backward()
        optimizer.step()
    assert error() < 0.9 * before
    assert not any(torch.equal(start[name], value) for name, value in wavelet.state_dict().items())


def test_a_field_of_the_wrong_size_is_refused():
    with pytest.raises(ValueError, match=r"\(B, 1, 128, 128, 128\)"):
        WaveletUDFTransform().encode(torch.zeros(64, 64, 64))
