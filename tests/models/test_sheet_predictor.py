import pytest
import torch
from tiny import tube

from udiff_pipelines import UDiFFSheetPredictor, WaveletUDFTransform, udf_to_mesh
from udiff_pipelines.evaluation.surface import surface_error
from udiff_pipelines.geometry.topology import mesh_topology


@pytest.mark.parametrize("levels", [1, 2])
def test_true_distances_give_the_true_sheet_and_no_ghost_far_from_it(levels):
    wavelet = WaveletUDFTransform(resolution=32 * 2**levels, levels=levels)
    line = torch.linspace(-0.5, 0.5, wavelet.config.resolution)[:: 2 ** (levels - 1)]
    x, y, z = torch.meshgrid(line, line, line, indexing="ij")
    across = torch.hypot(x, z) - 0.25
    predictor = UDiFFSheetPredictor()
    predictor.forward = lambda _: torch.stack([torch.where(across < -0.12, -across, across), y.abs() - 0.4])[None]

    with torch.no_grad():
        coarse, _ = wavelet.encode(wavelet.field_of(tube())[None])
        mesh = udf_to_mesh(predictor.decode(coarse, wavelet)[0, 0])
    assert mesh_topology(mesh).is_clean(2)
    assert surface_error(mesh, tube(), 2000) < 0.6


@torch.no_grad()
def test_no_sheet_gives_an_empty_field():
    wavelet = WaveletUDFTransform(resolution=32)
    assert (UDiFFSheetPredictor().decode(torch.zeros(2, 1, 8, 8, 8), wavelet) == 0.1).all()
