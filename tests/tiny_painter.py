"""diffusers' own depth-ControlNet inpainting pipeline, with tiny random weights."""

import string

import torch
from diffusers import (
    AutoencoderKL,
    ControlNetModel,
    DDIMScheduler,
    StableDiffusionControlNetInpaintPipeline,
    UNet2DConditionModel,
)
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer


def tiny_painter():
    torch.manual_seed(0)
    shared = {
        "block_out_channels": (8, 8),
        "layers_per_block": 1,
        "norm_num_groups": 2,
        "cross_attention_dim": 8,
        "attention_head_dim": 2,
        "down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D"),
    }
    controlnet = ControlNetModel(conditioning_embedding_out_channels=(4, 4, 4, 4), **shared)
    for weight in controlnet.parameters():  # Its outputs start at zero.
        torch.nn.init.normal_(weight, std=0.2)
    tokens = ["<|startoftext|>", "<|endoftext|>", *(c + end for c in string.ascii_lowercase for end in ("", "</w>"))]
    text = CLIPTextConfig(
        vocab_size=len(tokens), hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=2,
        bos_token_id=0, eos_token_id=1, pad_token_id=1,
    )  # fmt: skip
    painter = StableDiffusionControlNetInpaintPipeline(
        vae=AutoencoderKL(
            down_block_types=("DownEncoderBlock2D",) * 4,
            up_block_types=("UpDecoderBlock2D",) * 4,
            block_out_channels=(4,) * 4,
            norm_num_groups=2,
        ),
        text_encoder=CLIPTextModel(text).eval(),
        tokenizer=CLIPTokenizer({token: index for index, token in enumerate(tokens)}, [], model_max_length=77),
        unet=UNet2DConditionModel(in_channels=9, up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"), **shared),
        controlnet=controlnet,
        scheduler=DDIMScheduler(clip_sample=False, steps_offset=1),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    )
    painter.set_progress_bar_config(disable=True)
    return painter
