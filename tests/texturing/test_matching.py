import zlib

import numpy as np
import pytest
import torch
from huggingface_hub import constants
from safetensors import safe_open

from udiff_pipelines.models.encoder import DEFAULT_ENCODER, Encoder
from udiff_pipelines.texturing import matching
from udiff_pipelines.texturing.fabric import FabricPainter
from udiff_pipelines.texturing.prints import creatures, geometric, organic, strewn


class BagOfWords:
    """An encoder in which every word has a random direction of its own."""

    name = "bag of words"

    def __init__(self):
        self.texts = []

    def embed_texts(self, texts):
        self.texts += texts
        sums = [sum(np.random.default_rng(zlib.crc32(w.encode())).normal(size=512) for w in t.split()) for t in texts]
        return torch.nn.functional.normalize(torch.tensor(np.array(sums)), dim=1)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path))


def print_for(painter, prompt, **options):
    return painter.choose(prompt, np.random.default_rng(0), **options)[0].paint


def test_the_bundled_index_is_not_stale():
    with safe_open(matching.BUNDLED_INDEX, "numpy") as index:
        expected = {"encoder": DEFAULT_ENCODER, "texts": matching.texts_digest()}
        assert index.metadata() == expected, "Run python -m udiff_pipelines.texturing.matching"


def test_another_encoders_index_is_built_once():
    first, second = BagOfWords(), BagOfWords()
    for encoder in (first, second):
        assert print_for(FabricPainter(encoder), "a military skirt") is organic.camouflage
    assert len(second.texts) == 2 < len(first.texts)


def test_a_real_clip_model_serves_even_where_the_cache_cannot_be_written(tiny_encoder, tmp_path):
    (tmp_path / "udiff-pipelines").touch()
    index = matching.load_index(Encoder(tiny_encoder))
    assert index.nearest_fabric(index.fabrics[0], ignore_colour=False) is not None


def test_the_encoder_is_not_run_for_named_looks_or_given_embeddings():
    encoder = BagOfWords()
    painter = FabricPainter(encoder)
    for prompt in ("a camouflage slip dress", "a long red dress with short sleeves", "blue jeans", None):
        print_for(painter, prompt)
    assert not encoder.texts

    embedding = BagOfWords().embed_texts(["a sailor top"])[0].bfloat16()
    assert print_for(painter, "a sailor top", prompt_embedding=embedding) is geometric.breton
    assert print_for(painter, None, prompt_embedding=embedding) is geometric.breton
    assert "a sailor top" not in encoder.texts
    with pytest.raises(ValueError, match="encoder's shape"):
        print_for(painter, None, prompt_embedding=np.zeros(3))


def test_the_real_encoder_matches_meanings_and_ignores_garments():
    painter = FabricPainter(Encoder())
    expected = {
        "trousers for a marine on patrol": organic.camouflage,
        "a kilt": geometric.tartan,
        "une robe à fleurs": strewn.floral,
        "a dress like the Milky Way": organic.galaxy,
        "a halter-neck dress with a slit": geometric.plain,
        "yoga pants": geometric.plain,
    }
    assert {prompt: print_for(painter, prompt) for prompt in expected} == expected
    assert print_for(painter, "un papillon", fabric=False) is creatures.butterfly
