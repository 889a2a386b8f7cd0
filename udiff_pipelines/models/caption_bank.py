"""What a checkpoint keeps of its training captions."""

from collections.abc import Sequence

import torch
from diffusers import ConfigMixin, ModelMixin
from diffusers.configuration_utils import register_to_config
from torch import nn
from torch.nn.functional import normalize

# About the factor that CLIP and SigLIP learn for turning cosines into logits.
IMAGE_SHARPNESS = 100.0


class CaptionBank(ModelMixin, ConfigMixin):
    """Turns the encoder's embeddings into the UNet's conditions.

    Attributes:
        mean, scale: The captions' embeddings all point much the same way. Standardising spreads them out.
        category_embeddings: The standardised embedding of each name in `config.categories`.
        prototypes: For a sample of training shapes, the mean standardised embedding of each one's captions.
    """

    @register_to_config
    def __init__(self, embedding_dim: int = 768, num_prototypes: int = 1, categories: Sequence[str] = ()) -> None:
        super().__init__()
        self.mean = nn.Parameter(torch.zeros(embedding_dim))
        self.scale = nn.Parameter(torch.ones(1))
        self.category_embeddings = nn.Parameter(torch.zeros(len(categories), embedding_dim))
        self.prototypes = nn.Parameter(torch.zeros(num_prototypes, embedding_dim))
        self.requires_grad_(False)

    def from_texts(self, embeddings: torch.Tensor) -> torch.Tensor:
        """The conditions for (N, D) text embeddings. Zeros, which say nothing, stay zeros."""
        embeddings = embeddings.to(self.device, torch.float32)
        return (embeddings - self.mean) / self.scale * embeddings.any(dim=-1, keepdim=True)

    def from_images(self, embeddings: torch.Tensor) -> torch.Tensor:
        """The conditions for (N, D) image embeddings: a blend of the prototypes that describe each image best.

        The paper puts an image's embedding in place of a caption's. The two lie in separate cones of the encoder's
        space, so the UNet would be given something unlike all that it has seen.
        """
        prototypes = self.prototypes.float()
        captions = normalize(prototypes * self.scale + self.mean, dim=-1)
        return (IMAGE_SHARPNESS * embeddings.to(prototypes) @ captions.T).softmax(dim=-1) @ prototypes

    def from_noise(self, noise: torch.Tensor) -> torch.Tensor:
        """A random prototype for each of N noise volumes.

        With no condition at all, a small UNet drifts to the commonest kinds of shape, and to mixtures of two kinds.
        """
        return self.prototypes[noise.flatten(1)[:, : len(self.prototypes)].argmax(dim=1)].float()

    def from_categories(self, names: Sequence[str]) -> torch.Tensor:
        """The conditions for category names, in any letter case."""
        known = [name.casefold() for name in self.config.categories]
        for name in names:
            if name.strip().casefold() not in known:
                choice = ", ".join(self.config.categories) or "none"
                raise ValueError(f"This checkpoint has no category '{name}'. Its categories: {choice}.")
        return self.category_embeddings[[known.index(name.strip().casefold()) for name in names]].float()

    def familiarity(self, conditions: torch.Tensor) -> torch.Tensor:
        """(N,) the cosine of each condition to the prototype that is most like it."""
        return (normalize(conditions, dim=-1) @ normalize(self.prototypes.float(), dim=-1).T).amax(dim=-1)
