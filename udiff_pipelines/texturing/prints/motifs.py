"""Small pictures to strew over cloth. Each is drawn in one main colour, on a ground that its details must suit."""

from collections.abc import Callable

import numpy as np

from ..colours import BLACK, WHITE, colour, lightness, mix, standing_out, tone
from .drawing import CIRCLE, LEAF, PETAL, TURN, Sprite, curve, mirrored, spokes

Motif = Callable[[np.ndarray, np.ndarray, np.random.Generator], Sprite]

STAR = spokes(10) * np.tile([0.97, 0.4], 5)
BOLT = np.array([0.42 + 0.88j, 0.1 + 0.2j, 0.48 + 0.2j, -0.42 - 0.88j, -0.1 - 0.14j, -0.48 - 0.14j])
_POLLEN = colour("#f0bf3a")


def foliage(ground: np.ndarray) -> np.ndarray:
    """A green that shows on this ground."""
    green = colour("#5c8a55" if lightness(ground) > 0.55 else "#6c9c62")
    return green if np.linalg.norm(green - ground) > 70 else tone(green, 0.25 if lightness(ground) < 0.45 else -0.25)


def dot(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    return Sprite().shape(0.92 * CIRCLE, ink)


def star(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    return Sprite().shape(STAR, ink)


def bolt(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    return Sprite().shape(BOLT, ink)


def heart(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    height = 13 * np.cos(TURN) - 5 * np.cos(2 * TURN) - 2 * np.cos(3 * TURN) - np.cos(4 * TURN)
    return Sprite().shape((16 * np.sin(TURN) ** 3 + 1j * height) / 18.5, ink)


def moon(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    half = np.exp(1j * np.linspace(0.9, 2 * np.pi - 0.9, 30))
    return Sprite().shape(
        0.85 * np.r_[half, (0.35 + 0.83 * np.exp(1j * np.linspace(-1.24, 1.24 - 2 * np.pi, 30)))], ink
    )


def snowflake(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    sprite, twigs = Sprite(), [(0.35, rng.uniform(0.2, 0.32)), (0.65, rng.uniform(0.15, 0.25))]
    for arm in spokes(6):
        sprite.line([0, 0.95 * arm], ink, 0.09)
        for root, length in twigs:
            sprite.line(arm * (root + length * np.array([0.6 + 0.8j, 0, 0.6 - 0.8j])), ink, 0.08)
    return sprite


def blossom(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    """An open flower, with rings of petals that deepen towards its stamens."""
    sprite, petals = Sprite(), int(rng.integers(5, 7))
    deep = mix(tone(ink, -0.2), colour("#b0405a"), 0.2)
    for ring, length in enumerate((0.92, 0.64)):
        for direction in spokes(petals, ring * np.pi / petals):
            outline = direction * length * rng.uniform(0.9, 1.04) * (PETAL + 0.25j * PETAL.imag)
            sprite.shape(outline, tone(ink, rng.uniform(-0.03, 0.04) + 0.06 * ring), mix(ink, deep, 0.7))
    for direction in spokes(petals, np.pi / petals):
        sprite.shape(0.4 * direction * LEAF, deep)
    for direction in spokes(9):
        sprite.disc(0.17 * direction, 0.04, _POLLEN)
    return sprite.disc(0, 0.1, _POLLEN)


def rose(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    """Petals on a spiral, each in the shadow of those inside it."""
    sprite = Sprite()
    for direction in spokes(3, rng.random())[:2]:
        sprite.shape(
            direction * (0.3 + 0.68 * (LEAF + 0.5j * LEAF.imag)), foliage(ground), tone(foliage(ground), -0.12)
        )
    for index in range(20):
        size, direction = 0.43 * 0.905**index, np.exp(2.4j * index)
        petal = (
            direction * size * (0.85 + 0.85 * CIRCLE.real + 1.1j * CIRCLE.imag) * (1 + 0.04 * np.sin(5 * TURN + index))
        )
        sprite.shape(1.04 * petal, tone(ink, -0.2)).shape(petal, tone(ink, 0.07 - 0.006 * index))
        sprite.shape(0.8 * petal, tone(ink, -0.03 - 0.006 * index))
    return sprite


def daisy(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    """With yellow petals it has a broad dark heart, and is a sunflower."""
    sprite, is_yellow = Sprite(), np.linalg.norm(ink - _POLLEN) < 70
    for direction in spokes(18 if is_yellow else 13):
        petal = LEAF - 0.3j * LEAF.imag if is_yellow else PETAL - 0.6j * PETAL.imag
        sprite.shape(direction * petal * rng.uniform(0.88, 0.97), tone(ink, rng.uniform(-0.05, 0)), tone(ink, -0.16))
    heart, radius = (colour("#573517"), 0.4) if is_yellow else (_POLLEN, 0.25)
    return sprite.disc(0, radius, tone(heart, -0.08)).disc(0, 0.75 * radius, heart)


def sprig(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    """A bent stem with pairs of leaves."""
    stem = curve(-0.95, 0.3j * rng.uniform(-1, 1), 0.45, 9)
    sprite = Sprite().line(stem, tone(ink, -0.08), 0.04)
    for root, turn in [(8, 0), (6, 0.8), (6, -0.8), (4, 0.85), (3, -0.85), (1, 0.8)]:
        sprite.shape(stem[root] + 0.52 * np.exp(1j * turn) * LEAF, tone(ink, rng.uniform(-0.08, 0.1)))
    return sprite


def frond(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    """A palm leaf."""
    stem = curve(-0.95, 0.3j, 0.6, 14)
    sprite = Sprite(256).line(stem, tone(ink, -0.1), 0.03)
    for index, root in enumerate(stem[1:]):
        for side in (1, -1):
            length, turn = 0.42 + 0.3 * np.sin(index / 4), side * (1.05 - 0.07 * index) - 0.02 * index
            sprite.shape(root + length * np.exp(1j * turn) * (LEAF - 0.68j * LEAF.imag), tone(ink, 0.04 * side))
    return sprite


def paisley(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    """A curled teardrop, in borders of beads and petals."""

    def teardrop(scale: float) -> np.ndarray:
        drop = (0.54 * np.sin(TURN) * np.sin(TURN / 2) ** 1.6 + 0.95j * np.cos(TURN) + 0.38j) * scale - 0.38j
        rise = np.maximum(drop.imag + 0.2, 0)
        return drop.real * np.exp(-0.9j * rise) + 1j * (drop.imag - 0.16 * rise**3) + 0.42 * rise**2.2 - 0.05

    sprite, light = Sprite(256), standing_out(mix(ink, WHITE, 0.75), ink)
    for bead in teardrop(0.95)[4:-3:2]:
        sprite.disc(bead, 0.045, standing_out(light, ground))
    for scale, shade in ((0.86, ink), (0.68, light), (0.62, ground), (0.42, ink)):
        sprite.shape(teardrop(scale), shade)
    for bead in np.r_[teardrop(0.77)[9:-8:3], teardrop(0.52)[9:-8:4]]:
        sprite.disc(bead, 0.022, light)
    for direction in spokes(7):
        sprite.shape(0.17 * direction * PETAL - 0.05 - 0.38j, light)
    return sprite


def ornament(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    """A damask medallion: curled leaves that spring from a stem, the same on both sides."""
    sprite = Sprite(256).shape(0.3j + 0.66j * LEAF, ink).shape(-0.5j - 0.46j * LEAF, ink)
    # Each leaf's root on the stem, its direction, and its length.
    for root, turn, length in [
        (0.35, 0.9, 0.5),
        (-0.1, 0.95, 0.72),
        (-0.2, 0.45, 0.9),
        (-0.32, -0.05, 0.7),
        (-0.45, -0.6, 0.45),
    ]:
        along, bend = LEAF.real, rng.uniform(0.5, 0.8)
        width = 0.62j * LEAF.imag * (1 + 0.3 * np.sin(22 * along))
        leaf = 1j * root + length * np.exp(1j * turn) * (along + width) * np.exp(1j * bend * (0.4 - along**2))
        sprite.shape(leaf, ink, ground).shape(-leaf.conj(), ink, ground)
    return sprite.shape(0.62j * LEAF - 0.36j, ink, ground).shape(0.3j * LEAF - 0.2j, ground)


def sprinkle(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    return Sprite(64).shape(0.6 * np.sign(CIRCLE.real) + 0.3 * CIRCLE, ink)


def rosette(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    """A leopard's spot: a broken ring round a tawny patch."""
    ring = (
        0.58 * (CIRCLE.real + 1j * rng.uniform(0.7, 1) * CIRCLE.imag) * (1 + 0.1 * np.sin(3 * TURN + 6 * rng.random()))
    )
    sprite, parts = Sprite(96).shape(ring, tone(ground, -0.17)), rng.integers(2, 5)
    for arc in np.array_split(ring[::2], parts):
        for along, centre in zip(np.linspace(0.4, 2.7, len(arc) - 4), arc[4:], strict=True):
            sprite.disc(centre + 0.03 * rng.normal(), 0.1 + 0.14 * np.sin(along) * rng.uniform(0.7, 1.2), ink)
    return sprite


def spot(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    bumps = sum(0.22 / waves * np.sin(waves * TURN + 6 * rng.random()) for waves in (2, 3, 5))
    return Sprite(64).shape(CIRCLE * (0.74 + bumps), ink)


def butterfly(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    sprite, dark = Sprite(), standing_out(BLACK, ground)
    for wing in (0.72 * np.exp(-0.8j) * (PETAL + 0.2j * PETAL.imag), 0.95 * np.exp(0.55j) * PETAL):
        for half in (wing, -wing.conj()):
            sprite.shape(half, dark).shape(0.84 * half, ink).disc(0.62 * half[len(half) // 2], 0.07, WHITE)
    return sprite.shape(0.9j * (LEAF - 0.6j * LEAF.imag) - 0.5j, dark).line(
        [0.65j - 0.2, 0.25j, 0.65j + 0.2], dark, 0.03
    )


def skull(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    sprite = Sprite().disc(0.2j, 0.68, ink).shape(mirrored([0.42 - 0.2j, 0.36 - 0.8j]), ink)
    for side in (-1, 1):
        sprite.disc(0.28 * side + 0.05j, 0.2, ground).line([0.12 * side - 0.55j, 0.12 * side - 0.82j], ground, 0.06)
    return sprite.shape(mirrored([-0.14j, 0.1 - 0.38j]), ground)


def anchor(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    sprite = Sprite().disc(0.72j, 0.2, ink).disc(0.72j, 0.09, ground).line([0.55j, -0.8j], ink, 0.14)
    sprite.line([0.36j - 0.35, 0.36j + 0.35], ink, 0.12).line(curve(-0.62 - 0.3j, -1.25j, 0.62 - 0.3j), ink, 0.15)
    fluke = np.array([0.76 - 0.08j, 0.76 - 0.48j, 0.42 - 0.3j])
    return sprite.shape(fluke, ink).shape(-fluke.conj(), ink)


def paw(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    sprite = Sprite().shape(CIRCLE * (0.44 - 0.07 * np.sin(3 * TURN)) - 0.35j, ink)
    for direction in np.exp(1j * np.linspace(0.6, np.pi - 0.6, 4)):
        sprite.shape(direction * (0.8 + 0.24 * CIRCLE.real + 0.17j * CIRCLE.imag) - 0.25j, ink)
    return sprite


def cherries(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    sprite = Sprite().shape(0.7j + 0.6 * LEAF, foliage(ground))
    for centre in (-0.42 - 0.3j, 0.36 - 0.42j):
        sprite.line(curve(centre, 0.8 * centre.real + 0.3j, 0.7j), foliage(ground), 0.06)
        sprite.disc(centre, 0.36, ink).disc(centre - 0.13 + 0.13j, 0.07, mix(ink, WHITE, 0.7))
    return sprite


def strawberry(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    sprite = Sprite().shape(0.6 * CIRCLE.real * (1 + 0.38 * CIRCLE.imag) + 0.72j * CIRCLE.imag - 0.15j, ink)
    for pip in (-0.36 + 0.1j, 0.05j, 0.36 + 0.1j, -0.2 - 0.2j, 0.2 - 0.2j, -0.12 - 0.52j, 0.14 - 0.5j):
        sprite.disc(pip, 0.045, colour("cream"))
    for direction in spokes(6):
        sprite.shape(0.52j + (0.5 * direction.real + 0.35j * direction.imag) * LEAF, foliage(ground))
    return sprite


def lemon(ink: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sprite:
    sprite = Sprite()
    for turn in (1.9, -2.0):
        sprite.shape(0.55 + 0.8 * np.exp(1j * turn) * LEAF, foliage(ground))
    outline = 0.62 * CIRCLE.real + 0.12 * CIRCLE.real**31 + 0.48j * CIRCLE.imag - 0.15
    return sprite.shape(outline, tone(ink, -0.08)).shape(0.88 * outline + 0.04j, ink)
