"""What can be said of a garment's shape in words. The geometry and the captions both follow from it."""

import numpy as np

# Maps "kind", and each trait that the kind has, to a value: {"kind": "skirt", "length": "midi", ...}.
Style = dict[str, str]

_NECKLINES: dict[str, float] = {"crew": 3, "scoop": 3, "v": 3, "square": 1, "high": 1.5}
_SKIRT: dict[str, dict[str, float]] = {
    "length": {"mini": 3, "knee": 3, "midi": 2, "maxi": 2},
    "cut": {"fitted": 2.5, "straight": 2.5, "a-line": 3, "flared": 3, "pleated": 2},
    "hem": {"level": 6, "high-low": 1, "uneven": 1.5},
}

# How often each kind is drawn, and each value of its traits.
KINDS = {
    "dress": 25, "top": 21, "skirt": 19, "jumpsuit": 6, "trousers": 7,
    "shorts": 7, "jacket": 6, "coat": 4, "leggings": 2.5, "poncho": 2.5,
}  # fmt: skip
TRAITS: dict[str, dict[str, dict[str, float]]] = {
    "dress": {
        "sleeves": {"strapless": 1.2, "straps": 2.5, "sleeveless": 3, "short": 2.5, "elbow": 1, "long": 2},
        "neckline": _NECKLINES,
        **_SKIRT,
    },
    "top": {
        "sleeves": {"strapless": 0.5, "straps": 1.2, "sleeveless": 3, "short": 3, "elbow": 1, "long": 3},
        "neckline": _NECKLINES,
        "length": {"cropped": 2, "hip": 5, "thigh": 1.5},
        "cut": {"fitted": 1, "loose": 1},
    },
    "skirt": _SKIRT,
    "jumpsuit": {
        "sleeves": {"straps": 1, "sleeveless": 3, "short": 2, "long": 2},
        "neckline": _NECKLINES,
        "length": {"short": 3, "knee": 1, "full": 4},
        "cut": {"fitted": 1, "loose": 1},
    },
    "trousers": {"length": {"cropped": 1, "full": 3}, "cut": {"fitted": 3, "straight": 3, "wide": 2, "flared": 1.5}},
    "shorts": {"length": {"short": 1, "knee": 1}, "cut": {"fitted": 1, "loose": 1}},
    "jacket": {
        "sleeves": {"sleeveless": 1.5, "elbow": 0.5, "long": 4},
        "length": {"cropped": 1, "hip": 3},
        "cut": {"fitted": 1, "loose": 1},
    },
    "coat": {
        "sleeves": {"long": 1},
        "length": {"thigh": 1, "knee": 1, "maxi": 1},
        "cut": {"straight": 2, "a-line": 1},
    },
    "leggings": {"length": {"cropped": 1, "full": 2}},
    "poncho": {"length": {"hip": 1, "knee": 1}},
}


def draw(weights: dict[str, float], rng: np.random.Generator) -> str:
    """One key, with a chance in proportion to its weight."""
    chances = np.array(list(weights.values()), dtype=float)
    return list(weights)[rng.choice(len(chances), p=chances / chances.sum())]


def random_style(rng: np.random.Generator) -> Style:
    kind = draw(KINDS, rng)
    style = {"kind": kind} | {trait: draw(values, rng) for trait, values in TRAITS[kind].items()}
    if style.get("sleeves") in ("strapless", "straps"):
        del style["neckline"]
    return style


def openings(style: Style) -> int:
    """How many boundary loops a garment of this style has."""
    if style["kind"] in ("skirt", "poncho") or style.get("sleeves") == "strapless":
        return 2
    return {"dress": 4, "top": 4, "jumpsuit": 5}.get(style["kind"], 3)
