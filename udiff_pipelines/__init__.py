"""Open-surface 3D generation by diffusion over learned-wavelet unsigned distance fields."""

import lazy_loader

__version__ = "0.1.0"

# Names load on first use, from __init__.pyi, so that geometry and `udiff --help` never wait for torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
