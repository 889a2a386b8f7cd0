"""One training run: the codec, the generator, the fine predictor and the sheet predictor, in that order."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict
from functools import partial
from pathlib import Path

import torch
import trimesh
from accelerate import Accelerator
from filelock import FileLock, Timeout
from torch import nn

from ..atomic import atomic_path
from ..data.dataset import PreparedData
from ..geometry.meshing import NoSurfaceError
from ..geometry.preview import contact_sheet
from ..models.autoencoder import UDFAutoencoder
from ..models.encoder import Encoder
from ..models.fine_predictor import UDiFFFinePredictor
from ..models.sheet_predictor import UDiFFSheetPredictor
from ..models.unet import UDiFFUNet3DConditionModel
from ..models.wavelet import WaveletUDFTransform
from ..pipelines.schedule import make_scheduler
from ..pipelines.udiff import UDiFFPipeline
from .captions import Captions, names_clothes, texts_of
from .coefficients import Coefficients
from .config import STAGES, TrainingConfig
from .embeddings import digest
from .examples import ExampleMaker, Stream, field_example, fine_example, generator_example
from .loop import Stage, Trainer
from .losses import autoencoder_loss, fine_loss, generator_loss, sheet_loss, wavelet_loss
from .sheets import sheet_example
from .state import FORMAT_VERSION

# Each codec's class and loss, by the name of its stage.
CODECS = {"wavelet": (WaveletUDFTransform, wavelet_loss), "autoencoder": (UDFAutoencoder, autoencoder_loss)}
SHEET_SHAPES = 8
STATISTICS_SHAPES = 256
# Settings that may differ when a run is resumed.
ADJUSTABLE = (
    "steps",
    "learning_rate",
    "half_weights",
    "validation_steps",
    "checkpoint_seconds",
    "gradient_accumulation_steps",
    "gradient_checkpointing",
    "num_inference_steps",
    "guidance_scale",
)


def train(
    data: str | os.PathLike[str],
    output_dir: str | os.PathLike[str],
    config: TrainingConfig,
    accelerator: Accelerator | None = None,
    init_from: str | None = None,
) -> UDiFFPipeline:
    """Train a pipeline on prepared data, or tune the checkpoint `init_from`, and save it in `output_dir`.

    If that folder holds an earlier start of the same run, training goes on from there.
    """
    accelerator = accelerator or Accelerator()
    run = Run(PreparedData(data), Path(output_dir), config, accelerator, init_from)
    if not accelerator.is_main_process:
        return run.train()
    run.claim_folder()
    try:
        with FileLock(run.folder / "training" / "lock", timeout=0):
            return run.train()
    except Timeout as error:
        raise FileExistsError(f"Another process is training in {output_dir}.") from error


class Run:
    def __init__(
        self, data: PreparedData, folder: Path, config: TrainingConfig, accelerator: Accelerator, init_from: str | None
    ) -> None:
        self.data, self.folder, self.config, self.accelerator = data, folder, config, accelerator
        self.init_from, self.steps_done = init_from, dict.fromkeys(STAGES, 0)
        self.records = data.split("train")
        if not self.records:
            raise ValueError(f"{data.folder} has no training shapes.")
        if config.lora_rank and init_from is None:
            raise ValueError("LoRA adapts a checkpoint: name one with --init_from.")
        self.base = None if init_from is None else UDiFFPipeline.from_pretrained(init_from)
        torch.manual_seed(config.seed)
        if self.base is not None:
            self.codec = self.base.wavelet
        else:
            codec_class, _ = CODECS[config.codec]
            self.codec = codec_class(**getattr(config, config.codec).model)
            with torch.device("meta"):  # Settings that make no network are refused now, not after the first stage.
                UDiFFUNet3DConditionModel(self.codec.coarse_shape[-1], **config.generator.model)
                UDiFFFinePredictor(**config.fine.model)
        if config.sheet.steps:
            self._check_sheets()
        self.pipeline: UDiFFPipeline | None = None

    def _check_sheets(self) -> None:
        if not isinstance(self.codec, WaveletUDFTransform):
            raise ValueError("The sheet predictor needs the wavelet codec. Set sheet.steps=0.")
        with torch.device("meta"):
            UDiFFSheetPredictor(**self.config.sheet.model)
        for record in self.data.records:
            if isinstance(self.data.load(record.id), trimesh.PointCloud):
                raise ValueError(
                    f"The sheet predictor needs meshes, but {record.source} is a cloud. Set sheet.steps=0."
                )

    def claim_folder(self) -> None:
        """Record what this run is, or check that the folder's earlier run was the same."""
        identity: dict[str, object] = {
            "data": digest([asdict(record) for record in self.data.records]),
            "init_from": self.init_from,
        }
        identity |= _fixed_settings(asdict(self.config))
        path = self.folder / "training" / "run.json"
        if path.exists():
            earlier = json.loads(path.read_bytes())
            if earlier["format_version"] > FORMAT_VERSION:
                raise ValueError(f"{path} has format {earlier['format_version']}, which needs a newer udiff-pipelines.")
            if changed := [name for name, value in identity.items() if earlier.get(name, value) != value]:
                raise FileExistsError(
                    f"{self.folder} holds another run, which differs in: {', '.join(changed)}. Name a new --output_dir."
                )
        elif any(file.is_file() and not file.name.startswith(".") for file in self.folder.rglob("*")):
            raise FileExistsError(f"{self.folder} holds other files. Name a new or empty --output_dir.")
        else:
            with atomic_path(path) as draft:
                draft.write_text(json.dumps({"format_version": FORMAT_VERSION} | identity, indent=2) + "\n")

    def train(self) -> UDiFFPipeline:
        config, accelerator = self.config, self.accelerator
        accelerator.print(
            f"Training on {len(self.records):,} shapes, on {accelerator.num_processes} x {accelerator.device}."
        )
        accelerator.init_trackers("logs")
        with accelerator.main_process_first():
            captions = self._captions()

        cache = Coefficients(self.data, self.codec, config.variants)
        for name, (kind, codec_loss) in CODECS.items():
            if isinstance(self.codec, kind):
                self._run_stage(name, self.codec, partial(field_example, cache), codec_loss, cache.key)
        cache = Coefficients(self.data, self.codec, config.variants)
        cache.fill(self.data.records, accelerator)

        self.pipeline = pipeline = self._make_pipeline(cache, captions).to(accelerator.device)
        pipeline.set_progress_bar_config(disable=True)
        # A sheet predictor would force new kinds of shape into those it knows, so it stays only if it is trained too.
        sheets = pipeline.sheet_predictor
        pipeline.register_modules(sheet_predictor=None)
        unet, scheduler = pipeline.unet, pipeline.scheduler
        examples = partial(generator_example, cache, captions, unet.takes_partial)
        self._run_stage("generator", unet, examples, partial(generator_loss, unet, scheduler), cache.key)
        if pipeline.fine_predictor is not None:
            loss = partial(fine_loss, self.codec, unet, scheduler)
            self._run_stage("fine", pipeline.fine_predictor, partial(fine_example, cache), loss, cache.key)
        if config.sheet.steps:
            torch.manual_seed(config.seed)
            pipeline.register_modules(sheet_predictor=sheets or UDiFFSheetPredictor(**config.sheet.model).eval())
            loss = partial(sheet_loss, unet, scheduler)
            self._run_stage("sheet", pipeline.sheet_predictor, partial(sheet_example, cache), loss, cache.key)
        if accelerator.is_main_process:
            self._save()
        accelerator.wait_for_everyone()
        return pipeline

    def _captions(self) -> Captions | None:
        bank, encoder = (
            (self.base.caption_bank, self.base.encoder) if self.base else (None, Encoder(self.config.encoder))
        )
        if (self.base and bank is None) or not self.config.use_captions or not any(map(texts_of, self.records)):
            return None
        return Captions(self.data.records, encoder, self.data.folder / "cache", self.accelerator.device, bank)

    def _make_pipeline(self, cache: Coefficients, captions: Captions | None) -> UDiFFPipeline:
        config, bank = self.config, None if captions is None else captions.bank
        if self.base is not None:
            self.base.register_modules(caption_bank=bank or self.base.caption_bank)
            self.base.register_to_config(fabric=names_clothes(self.records) or self.base.config.fabric)
            return self.base
        sample = self.records[:: max(1, len(self.records) // STATISTICS_SHAPES)]
        std, mean = torch.std_mean(torch.stack([cache.read(record, "coarse") for record in sample]).double())
        channels, size, _, _ = self.codec.coarse_shape
        torch.manual_seed(config.seed)
        unet = UDiFFUNet3DConditionModel(
            sample_size=size,
            in_channels=channels + config.use_partials,
            out_channels=channels,
            encoder_hid_dim=None if bank is None else bank.config.embedding_dim,
            latent_mean=round(mean.item(), 6),
            latent_std=round(std.item(), 6),
            **config.generator.model,
        )
        has_fine = config.codec == "wavelet" and config.fine.steps
        return UDiFFPipeline(
            unet.eval(),
            self.codec,
            make_scheduler(config.diffusion.prediction_type, config.diffusion.log_snr_range),
            UDiFFFinePredictor(**config.fine.model).eval() if has_fine else None,
            bank,
            encoder_id=config.encoder,
            num_inference_steps=config.diffusion.num_inference_steps,
            guidance_scale=config.diffusion.guidance_scale,
            fabric=names_clothes(self.records),
        )

    def _run_stage(self, name: str, model: nn.Module, make: ExampleMaker, loss: Callable, codec_key: str) -> None:
        config, settings = self.config, getattr(self.config, name)
        if not settings.steps:
            return
        torch.manual_seed(config.seed)
        stage = Stage(
            name,
            settings.split_evenly(self.accelerator.num_processes * config.gradient_accumulation_steps),
            model.to(self.accelerator.device),
            partial(loss, kind=settings.loss),
            Stream(self.records, make, config.seed),
            Stream(self.data.split("test") or self.records, make, config.seed),
            self.codec.coarse_shape,
            # What was learned on one codec's coefficients is of no use on another's.
            self.folder / "training" / f"{name}-{codec_key}.safetensors",
            config.lora_rank if name == "generator" else 0,
        )
        trainer = Trainer(stage, config, self.accelerator, self.folder / "training" / "log.jsonl")

        def save() -> None:
            self.steps_done[name] = trainer.state.step
            # An earlier start may have saved later stages. They stay until this one has caught up with them.
            later = STAGES[STAGES.index(name) + 1 :]
            if not any((self.folder / "training" / f"{each}-{codec_key}.safetensors").exists() for each in later):
                self._save()

        trainer.run(save, partial(self._draw_samples, name))
        self.steps_done[name] = trainer.state.step

    def _save(self) -> None:
        if self.pipeline is None:
            return
        stored = UDiFFPipeline(**deepcopy(self.pipeline.components), **self.pipeline.parameters)
        if self.config.half_weights:
            for component in (stored.unet, stored.fine_predictor, stored.sheet_predictor, stored.caption_bank):
                nn.Module.half(component or nn.Identity())
        stored.card = stored.describe(
            training_shapes=f"{len(self.records):,}",
            started_from="random weights" if self.init_from is None else Path(self.init_from).name,
            **{
                f"{name} stage": f"{steps:,} steps of batch {getattr(self.config, name).batch_size}"
                for name, steps in self.steps_done.items()
            },
        )
        stored.save_pretrained(self.folder)

    def _draw_samples(self, stage: str, step: int) -> None:
        """A contact sheet of the same seeds each time, for the categories if there are any."""
        if self.pipeline is None:
            return
        names = sorted({record.category for record in self.records if record.category} & set(self.pipeline.categories))
        meshes: list[trimesh.Trimesh] = []
        labels = []
        for index in range(SHEET_SHAPES):
            category, generator = names[index % len(names)] if names else None, torch.Generator().manual_seed(index)
            with suppress(NoSurfaceError):
                meshes += self.pipeline(category=category, generator=generator, texture=False)[0]
                labels.append(category or f"seed {index}")
        if meshes:
            with atomic_path(self.folder / "samples" / f"{stage}-{step:07}.png") as draft:
                contact_sheet(meshes, labels, columns=4).save(draft)


def _fixed_settings(settings: dict, prefix: str = "") -> dict[str, object]:
    """The settings that make a run what it is, under dotted names."""
    fixed: dict[str, object] = {}
    for name, value in settings.items():
        if isinstance(value, dict):
            fixed |= _fixed_settings(value, f"{prefix}{name}.")
        elif name not in ADJUSTABLE:
            fixed[prefix + name] = value
    return fixed
