"""Colours by name, as cloth is dyed in them, and the ways to vary them. A colour is a (3,) array from 0 to 255."""

import colorsys

import numpy as np
from PIL import ImageColor

BASIC = {
    "red": "#c01e2a", "orange": "#ec7a1c", "yellow": "#f5cf2b", "green": "#2a8a45", "blue": "#2455b5",
    "purple": "#6c359b", "pink": "#f096b8", "brown": "#6e452a", "black": "#18181b", "white": "#f6f5f1",
    "grey": "#8b8d91", "gray": "#8b8d91",
}  # fmt: skip
NAMED = BASIC | {
    "crimson": "#b0142f", "scarlet": "#dc2420", "ruby": "#a3122f", "cherry red": "#b5122b", "brick red": "#9e4030",
    "burgundy": "#6a1a2e", "maroon": "#6b1c22", "wine": "#661c33", "oxblood": "#54161b", "rust": "#a94a22",
    "terracotta": "#c0623f", "coral": "#f47a66", "salmon": "#f2917f", "peach": "#f8bf9c", "apricot": "#f5b07a",
    "tangerine": "#f58220", "burnt orange": "#c2571a", "amber": "#e9a21b", "mustard": "#d0a025", "ochre": "#c58b26",
    "gold": "#d2a637", "golden": "#d2a637", "lemon yellow": "#f7e64e", "rose gold": "#d39c8b", "copper": "#b4683a",
    "bronze": "#9a6b34", "champagne": "#ecdcbc", "cream": "#f3e9d0", "ivory": "#f6f1e1", "off white": "#efece2",
    "beige": "#d9c5a3", "nude": "#dfbba0", "sand": "#d5bf94", "tan": "#c39a6b", "camel": "#b98a55",
    "khaki": "#ab9d70", "taupe": "#8f7f72", "caramel": "#a96c30", "chocolate": "#4c2c1c", "chestnut": "#70391f",
    "mocha": "#7d5e4b", "olive": "#62662f", "army green": "#4d5630", "moss": "#66773a", "sage": "#9caf8e",
    "mint": "#a6e0c3", "lime": "#9bd02f", "chartreuse": "#b9d432", "emerald": "#0e8158", "jade": "#2a9d77",
    "forest green": "#1f4d2e", "bottle green": "#124332", "hunter green": "#27503a", "sea green": "#35977a",
    "teal": "#137c80", "turquoise": "#30c2c0", "aqua": "#62d3dc", "aquamarine": "#79d9c2", "cyan": "#22b9dc",
    "sky blue": "#86bdea", "baby blue": "#b0d2ef", "powder blue": "#b2cbe0", "ice blue": "#cfe6f2",
    "royal blue": "#1f43b8", "electric blue": "#1560f0", "midnight blue": "#141b3c", "azure": "#2f8be0",
    "cobalt": "#1447ad", "sapphire": "#153f94", "navy": "#1a2750", "indigo": "#2e3276", "periwinkle": "#97a0e4",
    "violet": "#7d45bf", "lavender": "#bba8e0", "lilac": "#c8a6d8", "mauve": "#ad809f", "plum": "#5f2a55",
    "aubergine": "#42213f", "magenta": "#c92286", "fuchsia": "#de2a8e", "hot pink": "#f43f92", "baby pink": "#f7c9d6",
    "rose pink": "#e9899f", "dusty rose": "#c88f92", "blush": "#efc0bc", "silver": "#bfc3c9", "slate": "#5e6b7a",
    "charcoal": "#393b40", "jet black": "#101012", "light blue": "#9cc4e8", "neon green": "#4cf52c",
    "dark orange": "#cf5f0e", "neon pink": "#ff2f9c", "bright pink": "#f9479c", "dark pink": "#c93a78",
}  # fmt: skip
# How a word before a colour moves it: towards which lightness, how far, and by what factor in saturation.
MODIFIERS = {
    "light": (0.9, 0.6, 1.0), "pale": (0.93, 0.72, 0.85), "pastel": (0.88, 0.8, 0.95), "soft": (0.85, 0.5, 0.8),
    "dark": (0.08, 0.55, 0.9), "deep": (0.1, 0.45, 1.05), "bright": (0.52, 0.7, 1.25), "vivid": (0.52, 0.7, 1.25),
    "neon": (0.56, 1.0, 2.0), "dusty": (0.6, 0.6, 0.4), "muted": (0.5, 0.5, 0.45), "faded": (0.7, 0.55, 0.5),
}  # fmt: skip


def colour(name: str, modifier: str | None = None) -> np.ndarray:
    """The colour with this name or `#rrggbb` code."""
    if f"{modifier} {name}" in NAMED:
        return colour(f"{modifier} {name}")
    rgb = np.array(ImageColor.getrgb(NAMED.get(name, name)), np.float32)
    if modifier is None:
        return rgb
    hue, light, saturation = colorsys.rgb_to_hls(*rgb / 255)
    if not 0.12 < light < 0.93:  # There is no other kind of black or white.
        return rgb
    target, share, factor = MODIFIERS[modifier]
    return _from_hls(hue, light + share * (target - light), saturation * factor)


WHITE, BLACK = colour("white"), colour("black")


def mix(first: np.ndarray, second: np.ndarray, share: float | np.ndarray) -> np.ndarray:
    """`first`, moved by `share` towards `second`. An array of shares gives an array of colours."""
    return first + (second - first) * np.asarray(share, np.float32)[..., None]


def lightness(rgb: np.ndarray) -> float:
    """From 0 for black to 1 for white."""
    return float(rgb @ [0.299, 0.587, 0.114]) / 255


def tone(rgb: np.ndarray, change: float) -> np.ndarray:
    """The same hue, lighter or darker by `change` on a scale of 1."""
    hue, light, saturation = colorsys.rgb_to_hls(*rgb / 255)
    chroma = float(np.ptp(rgb)) / 255
    return _from_hls(hue, float(np.clip(light + change, 0.05, 0.96)), min(saturation, 3 * chroma))


def standing_out(rgb: np.ndarray, against: np.ndarray) -> np.ndarray:
    """The colour itself if it shows on the other, and otherwise white or black."""
    if np.linalg.norm(rgb - against) > 100 or abs(lightness(rgb) - lightness(against)) > 0.22:
        return rgb
    return WHITE if lightness(against) < 0.72 else BLACK


def _from_hls(hue: float, light: float, saturation: float) -> np.ndarray:
    return 255 * np.array(colorsys.hls_to_rgb(hue, light, min(saturation, 1)), np.float32)
