"""What people call each winged creature. Captions name the category only, so any of them fits any pose."""

import numpy as np

CAPTIONS_PER_SHAPE = 6

# The usual name comes first, then synonyms, species, and looks that leave the shape alone.
_NAMES = {
    "bee": (
        "bee", "honey bee", "bumblebee", "honeybee", "worker bee", "queen bee", "carpenter bee", "bumble bee",
        "yellow and black striped bee", "fuzzy bumblebee", "golden bee", "buzzing bee", "wasp", "hornet", "blue bee",
    ),
    "butterfly": (
        "butterfly", "monarch butterfly", "swallowtail butterfly", "blue morpho", "painted lady butterfly",
        "peacock butterfly", "red admiral butterfly", "swallowtail", "orange and black butterfly", "blue butterfly",
        "colorful butterfly", "purple butterfly with white spots", "pink butterfly", "yellow butterfly",
        "fluttering butterfly",
    ),
    "dragonfly": (
        "dragonfly", "damselfly", "emperor dragonfly", "darner dragonfly", "skimmer dragonfly", "dragon fly",
        "hawker dragonfly", "blue dasher dragonfly", "blue dragonfly", "red dragonfly", "iridescent green dragonfly",
        "dragonfly with transparent wings", "golden dragonfly", "hovering dragonfly", "purple damselfly",
    ),
    "beetle": (
        "beetle", "stag beetle", "rhinoceros beetle", "scarab", "scarab beetle", "hercules beetle", "dung beetle",
        "jewel beetle", "june bug", "shiny black beetle", "metallic green beetle", "golden scarab", "brown beetle",
        "blue beetle", "red beetle",
    ),
    "mosquito": (
        "mosquito", "tiger mosquito", "gnat", "midge", "malaria mosquito", "anopheles mosquito", "aedes mosquito",
        "crane fly", "mozzie", "black and white striped mosquito", "brown mosquito", "blood-sucking mosquito",
        "grey mosquito", "red mosquito", "green mosquito",
    ),
    "fly": (
        "fly", "housefly", "house fly", "fruit fly", "blowfly", "horsefly", "bluebottle fly", "hoverfly",
        "tsetse fly", "black fly", "green bottle fly", "fly with red eyes", "grey housefly", "buzzing fly",
        "metallic blue fly",
    ),
    "grasshopper": (
        "grasshopper", "locust", "desert locust", "meadow grasshopper", "migratory locust", "field grasshopper",
        "lubber grasshopper", "grass hopper", "green grasshopper", "brown grasshopper", "yellow locust",
        "jumping grasshopper", "grasshopper with big hind legs", "red grasshopper", "black grasshopper",
    ),
    "ladybug": (
        "ladybug", "ladybird", "lady beetle", "seven-spot ladybird", "lady bug", "ladybird beetle",
        "harlequin ladybird", "asian lady beetle", "red ladybug with black spots", "yellow ladybug",
        "orange ladybird", "spotted ladybug", "shiny red ladybug", "round little ladybug", "blue ladybug",
    ),
    "cricket": (
        "cricket", "field cricket", "house cricket", "bush cricket", "tree cricket", "cricket insect", "katydid",
        "mole cricket", "black cricket", "brown cricket", "chirping cricket", "cricket with long antennae",
        "green cricket", "golden cricket", "cricket bug",
    ),
    "moth": (
        "moth", "hawk moth", "luna moth", "atlas moth", "silk moth", "tiger moth", "emperor moth", "sphinx moth",
        "fluffy white moth", "brown moth", "grey moth", "moth with feathery antennae", "pink and yellow moth",
        "night moth", "green moth",
    ),
}  # fmt: skip

# Each of these goes with the usual name: "{name}" is the bare name, and "{a}" has its article.
_USUAL_PHRASES = (
    "{name}", "{a}.", "a 3D model of {a}", "{a} with its wings spread", "a flying {name}", "a cute cartoon {name}",
    "a realistic {name}", "make me {a} please", "a photo of {a}", "a low poly {name}",
)  # fmt: skip
# Each name takes one of these in turn, besides standing alone.
_OTHER_PHRASES = (
    "{name}", "{a} in flight", "a detailed {name}, game asset", "I want {a}", "{name}, winged insect",
    "3d render of {a} on a white background", "{a} figurine", "generate {a}", "a small {name}", "a giant {name}",
    "{name} with open wings",
)  # fmt: skip


def _word(phrase: str, name: str) -> str:
    return phrase.format(name=name, a=f"{'an' if name[0] in 'aeiou' else 'a'} {name}")


def _captions(names: tuple[str, ...], shift: int) -> tuple[str, ...]:
    usual = [_word(phrase, names[0]) for phrase in _USUAL_PHRASES]
    alone = [_word("{a}", name) for name in names]
    others = [_word(_OTHER_PHRASES[(shift + i) % len(_OTHER_PHRASES)], name) for i, name in enumerate(names)]
    return tuple(dict.fromkeys(usual + alone + others))


CATEGORIES = tuple(_NAMES)
CAPTIONS = {category: _captions(names, shift) for shift, (category, names) in enumerate(_NAMES.items())}


def describe(rng: np.random.Generator) -> tuple[str, list[str]]:
    """A random category, and six different captions for it."""
    category = CATEGORIES[rng.integers(len(CATEGORIES))]
    pool = CAPTIONS[category]
    return category, [pool[i] for i in rng.choice(len(pool), CAPTIONS_PER_SHAPE, replace=False)]
