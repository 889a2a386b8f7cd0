"""What the pipeline and the trainer need of a codec."""

import torch
import trimesh
from diffusers import ConfigMixin, ModelMixin

from ..geometry.distance import mesh_to_udf


class UDFCodec(ModelMixin, ConfigMixin):
    """Compresses `(B, 1, R, R, R)` distance fields. Its config has `resolution` (`R`) and `truncation`."""

    @property
    def coarse_shape(self) -> tuple[int, int, int, int]:
        """The shape of one field's coarse coefficients, on which diffusion runs."""
        raise NotImplementedError

    def encode(self, udf: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Split fields into their coarse and fine coefficients."""
        raise NotImplementedError

    def decode(self, coarse: torch.Tensor, fine: torch.Tensor | None = None) -> torch.Tensor:
        """Rebuild fields from their coefficients."""
        raise NotImplementedError

    def field_of(self, shape: trimesh.Trimesh | trimesh.PointCloud) -> torch.Tensor:
        """The (1, R, R, R) field of a shape in the unit frame, on the CPU."""
        return torch.from_numpy(mesh_to_udf(shape, self.config.resolution, self.config.truncation))[None]

    def check_fields(self, udf: torch.Tensor) -> None:
        size = self.config.resolution
        if udf.shape[1:] != (1, size, size, size):
            raise ValueError(f"Expected fields of shape (B, 1, {size}, {size}, {size}), not {tuple(udf.shape)}.")
