"""A run's settings, read from a preset and the user's overrides. `presets/compact.toml` explains each one."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

PRESETS = Path(__file__).with_name("presets")
STAGES = ("wavelet", "autoencoder", "generator", "fine", "sheet")
CHOICES = {
    "codec": ("wavelet", "autoencoder"),
    "optimizer": ("adam", "muon"),
    "loss": ("mse", "rms", "l1"),
    "prediction_type": ("sample", "epsilon", "v_prediction"),
}
POSITIVE = ("variants", "gradient_accumulation_steps", "batch_size", "learning_rate", "num_inference_steps")


@dataclass(frozen=True)
class StageConfig:
    steps: int
    batch_size: int
    learning_rate: float
    optimizer: str
    loss: str
    ema_decay: float
    model: dict[str, Any]

    def split_evenly(self, parts: int) -> Self:
        """The same settings, with the batch size rounded up to a multiple of `parts`."""
        return replace(self, batch_size=-(-self.batch_size // parts) * parts)


@dataclass(frozen=True)
class DiffusionConfig:
    prediction_type: str
    log_snr_range: list[float]
    num_inference_steps: int
    guidance_scale: float


@dataclass(frozen=True)
class TrainingConfig:
    seed: int
    encoder: str
    codec: str
    use_captions: bool
    use_partials: bool
    variants: int
    lora_rank: int
    half_weights: bool
    gradient_accumulation_steps: int
    gradient_checkpointing: bool
    validation_steps: int
    checkpoint_seconds: float
    diffusion: DiffusionConfig
    wavelet: StageConfig
    autoencoder: StageConfig
    generator: StageConfig
    fine: StageConfig
    sheet: StageConfig

    @classmethod
    def load(cls, preset: str = "compact", overrides: Sequence[str] = ()) -> Self:
        """Read a preset, by name or path, and apply overrides such as `generator.steps=100`."""
        settings = _read(PRESETS / "compact.toml")
        path = PRESETS / f"{preset}.toml" if (PRESETS / f"{preset}.toml").is_file() else Path(preset)
        if not path.is_file():
            names = ", ".join(sorted(path.stem for path in PRESETS.glob("*.toml")))
            raise FileNotFoundError(f"There is no preset '{preset}'. Name a TOML file, or one of: {names}.")
        for changes in [_read(path), *map(_parse_override, overrides)]:
            _update(settings, changes)
        settings |= {name: StageConfig(**settings[name]) for name in STAGES}
        settings["diffusion"] = DiffusionConfig(**settings["diffusion"])
        return cls(**settings)

    def capped(self, steps: int) -> Self:
        """The same settings, with no stage longer than `steps`."""
        stages = {name: getattr(self, name) for name in STAGES}
        return replace(self, **{name: replace(stage, steps=min(stage.steps, steps)) for name, stage in stages.items()})


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path} is not UTF-8 TOML: {error}") from error


def _parse_override(override: str) -> dict[str, Any]:
    key, _, value = override.partition("=")
    # A shell strips the quotes that TOML wants round a string.
    for line in (override, f"{key}='{value.strip()}'"):
        try:
            return tomllib.loads(line)
        except tomllib.TOMLDecodeError:
            continue
    raise ValueError(f"Can't read the override '{override}'. Write it like generator.steps=100.")


def _update(settings: dict[str, Any], changes: dict[str, Any], prefix: str = "") -> None:
    """Apply changes, each of which must name a setting and have that setting's type."""
    for key, value in changes.items():
        if key not in settings:
            raise ValueError(f"There is no setting '{prefix}{key}'. Choose from: {', '.join(settings)}.")
        expected = type(settings[key])
        if expected is float and type(value) is int:
            value = float(value)
        if type(value) is not expected:
            raise ValueError(f"'{prefix}{key}' must be of type {expected.__name__}, not {value!r}.")
        if value not in CHOICES.get(key, [value]):
            raise ValueError(f"'{prefix}{key}' must be one of {', '.join(CHOICES[key])}, not {value!r}.")
        if expected in (int, float) and not (value > 0 if key in POSITIVE else value >= 0):
            raise ValueError(f"'{prefix}{key}' can't be {value}.")
        if expected is dict:
            _update(settings[key], value, f"{prefix}{key}.")
        else:
            settings[key] = value
