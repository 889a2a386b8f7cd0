"""Inputs to try. The pictures and parts were made from the package's own synthetic garments."""

from pathlib import Path

from .uploads import Placement

FOLDER = Path(__file__).resolve().with_name("samples")
GARMENTS = "udiff-garments"

PROMPTS = {
    GARMENTS: [
        "a camouflage slip dress",
        "a red tartan pleated skirt",
        "wide denim trousers",
        "a Spiderman t-shirt",
        "a long leopard print coat",
        "a floral jumpsuit with short sleeves",
    ],
    "udiff-wings": ["a monarch butterfly", "a blue dragonfly", "a ladybug"],
}
# These suit the garments checkpoint.
PHOTOS = ["striped-top.jpg", "dotted-dress.jpg"]
PARTS = [
    ("a navy floral dress", "bodice.ply", Placement.TOP, 0.4),
    ("khaki trousers", "legs.ply", Placement.BOTTOM, 0.5),
]
