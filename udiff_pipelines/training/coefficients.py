"""Each shape's coefficients under one codec, cached on disk."""

import hashlib
import zlib
from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import torch
from accelerate import Accelerator
from safetensors import safe_open
from safetensors.torch import save
from torch.utils.data import DataLoader, Dataset
from tqdm.auto import tqdm

from ..atomic import atomic_path
from ..data.dataset import PreparedData, Record, Shape
from ..geometry.frame import to_unit_frame
from ..geometry.sampling import surface_points
from ..geometry.splat import SURFACE_POINTS
from ..geometry.threads import loader_workers, thread_count
from ..models.codec import UDFCodec
from .embeddings import digest

SHAPES_PER_WORKER = 16
STRETCH = np.array([0.07, 0.0, -0.07])
RIPPLE = 0.01


class Coefficients(Dataset):
    """One file a shape: `fine` of the shape itself, and `coarse` and surface `points` of each of its variants."""

    def __init__(self, data: PreparedData, codec: UDFCodec, variants: int) -> None:
        self.data, self.codec, self.variants = data, deepcopy(codec).cpu(), variants
        weights = hashlib.sha256(save(dict(self.codec.state_dict()))).hexdigest()
        self.key = digest([weights, {name: value for name, value in codec.config.items() if name[0] != "_"}])
        self.folder = data.folder / "cache" / "coefficients" / f"{self.key}-{variants}"

    def read(self, record: Record, name: str, variant: int = 0) -> torch.Tensor:
        with safe_open(self.folder / f"{record.id}.safetensors", "pt") as file:
            return file.get_tensor(f"{name}/{variant}")

    def fill(self, records: Sequence[Record], accelerator: Accelerator) -> None:
        """Encode the shapes that the cache lacks, shared among all processes and cores."""
        share = records[accelerator.process_index :: accelerator.num_processes]
        missing = [record.id for record in share if not (self.folder / f"{record.id}.safetensors").exists()]
        workers = min(thread_count() // accelerator.num_processes, len(missing) // SHAPES_PER_WORKER)
        jobs = DataLoader(self, None, sampler=missing, in_order=not workers, **loader_workers(workers))
        # tqdm would iterate over the loader twice, and start a second set of workers.
        for id, content in tqdm(iter(jobs), "Encoding shapes", disable=not (missing and accelerator.is_main_process)):
            with atomic_path(self.folder / f"{id}.safetensors") as draft:
                draft.write_bytes(content)
        accelerator.wait_for_everyone()

    @torch.no_grad()
    def __getitem__(self, id: str) -> tuple[str, bytes]:
        """The id and the contents of its file. As a `Dataset`, the cache can be filled by a `DataLoader`'s workers."""
        original, rng = self.data.load(id), np.random.default_rng(zlib.crc32(id.encode()))
        tensors = {}
        for variant in range(self.variants):
            shape = vary(original, variant % 2 == 1, rng) if variant else original
            coarse, fine = self.codec.encode(self.codec.field_of(shape)[None])
            tensors[f"coarse/{variant}"] = coarse[0]
            tensors[f"points/{variant}"] = torch.from_numpy(surface_points(shape, SURFACE_POINTS, rng))
            tensors.setdefault("fine/0", fine[0])
        return id, save({name: tensor.half().contiguous() for name, tensor in tensors.items()})


def vary(shape: Shape, mirror: bool, rng: np.random.Generator) -> Shape:
    """The shape made wider and flatter, or the reverse, and gently bent.

    Its girth stays. Size is lost in the unit frame, so a stouter shape would be a shorter one, against its captions.
    """
    vertices = np.asarray(shape.vertices) * np.exp(STRETCH * rng.uniform(-1, 1)) * [-1 if mirror else 1, 1, 1]
    waves = np.sin(vertices @ rng.normal(0, 5, (3, 4)) + rng.uniform(0, 2 * np.pi, 4))
    varied = shape.copy()
    varied.vertices = vertices + waves @ rng.normal(0, RIPPLE / 2, (4, 3))
    return to_unit_frame(varied)
