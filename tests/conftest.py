import pytest
import torch
import transformers
from tiny import WORDS, randomised
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import udiff_pipelines
from udiff_pipelines.models.caption_bank import CaptionBank
from udiff_pipelines.pipelines.schedule import make_scheduler


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a CLIP model with random weights and 16-long embeddings."""
    folder = tmp_path_factory.mktemp("encoder")
    vocabulary = {word: index for index, word in enumerate(["<pad>", "<unk>", "<s>", "</s>", *WORDS])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 2), ("</s>", 3)])
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
    tower = {"hidden_size": 24, "intermediate_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = {"vocab_size": len(vocabulary), "max_position_embeddings": 12, "bos_token_id": 2, "eos_token_id": 3}
    config = transformers.CLIPConfig(
        text_config=tower | text, vision_config=tower | {"image_size": 32, "patch_size": 16}, projection_dim=16
    )
    torch.manual_seed(0)
    transformers.CLIPModel(config).save_pretrained(folder)
    transformers.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size=32).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def tiny_pipeline(tiny_encoder):
    """Random networks over 32^3 fields, which take every condition."""
    torch.manual_seed(0)
    unet = udiff_pipelines.UDiFFUNet3DConditionModel(
        sample_size=8,
        in_channels=2,
        block_out_channels=(16, 32),
        layers_per_block=(1, 0),
        transformer_layers=1,
        encoder_hid_dim=16,
        latent_mean=0.06,
        latent_std=0.03,
    )
    bank = CaptionBank(16, num_prototypes=5, categories=["Tube", "disc"])
    bank.prototypes.normal_()
    bank.category_embeddings.normal_()
    pipe = udiff_pipelines.UDiFFPipeline(
        randomised(unet),
        udiff_pipelines.WaveletUDFTransform(resolution=32),
        make_scheduler(),
        randomised(udiff_pipelines.UDiFFFinePredictor(block_out_channels=(8,), layers_per_block=(1,))),
        bank,
        encoder_id=tiny_encoder,
        num_inference_steps=4,
    )
    pipe.set_progress_bar_config(disable=True)
    return pipe
