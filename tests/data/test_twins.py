import numpy as np
import pytest
from scipy.spatial import cKDTree

from udiff_pipelines.data.garments.style import TRAITS, random_style
from udiff_pipelines.data.garments.twins import ironed, make_twins, opened, rivals
from udiff_pipelines.evaluation.garments import measure_style

SWEATER = {"kind": "top", "sleeves": "long", "neckline": "crew", "length": "hip", "cut": "loose"}


@pytest.mark.parametrize("seed", range(40))
def test_a_rival_is_a_style_that_differs_in_one_trait(seed):
    style = random_style(np.random.default_rng(seed))
    assert rivals(style)
    for rival in rivals(style):
        assert sum(rival[trait] != style[trait] for trait in rival.keys() & style.keys()) == 1
        assert all(value in TRAITS[rival["kind"]][trait] for trait, value in rival.items() if trait != "kind")
        has_neck = "neckline" in TRAITS[rival["kind"]] and rival["sleeves"] not in ("strapless", "straps")
        assert ("neckline" in rival) == has_neck


def test_only_what_could_be_a_jacket_or_coat_opens():
    assert opened(SWEATER) == {"kind": "jacket", "sleeves": "long", "length": "hip", "cut": "loose"}
    assert opened(SWEATER | {"sleeves": "short"}) is None
    assert opened({"kind": "skirt", "length": "mini", "cut": "fitted", "hem": "level"}) is None


def test_twins_differ_only_at_their_trait():
    families = (make_twins([SWEATER, SWEATER | {"neckline": "scoop"}], seed) for seed in range(10))
    (_, crew), (_, scoop) = next(twins for twins in families if len(twins) == 2)
    apart = crew.vertices[cKDTree(scoop.vertices).query(crew.vertices)[0] > 0.02]
    assert len(apart) > 0
    assert np.abs(apart[:, 0]).max() < 0.15
    assert apart[:, 1].min() > crew.bounds[1, 1] - 0.25


def test_ironing_takes_out_the_pleats_and_keeps_the_outline():
    style = {"kind": "skirt", "length": "knee", "cut": "pleated", "hem": "level"}
    seed, ((_, pleated),) = next((seed, twins) for seed in range(20) if (twins := make_twins([style], seed)))
    flat = ironed(style, seed)
    assert measure_style(pleated)["cut"] == "pleated" != measure_style(flat)["cut"]
    assert np.abs(flat.bounds - pleated.bounds).max() < 0.04
