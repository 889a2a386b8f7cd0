"""Solids as approximate signed distances, negative inside, of coordinate arrays that broadcast together."""

from dataclasses import dataclass

import numpy as np

STEP = 0.005
LEVELS = np.arange(-0.6, 1.6, STEP)  # The heights at which a loft is tabulated.


def ramp(value: np.ndarray, start: float, end: float) -> np.ndarray:
    """Goes smoothly from 0 at `start` to 1 at `end`."""
    share = np.clip((value - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def bump(value: np.ndarray, centre: float, width: float) -> np.ndarray:
    return np.exp(-(((value - centre) / width) ** 2))


def smooth_min(first: np.ndarray, second: np.ndarray | float, blend: float) -> np.ndarray:
    """The minimum, rounded where the two are within `blend` of each other."""
    return np.minimum(first, second) - np.maximum(blend - np.abs(first - second), 0) ** 2 / (4 * blend)


def smooth_max(first: np.ndarray, second: np.ndarray | float, blend: float) -> np.ndarray:
    return -smooth_min(-first, -second, blend)


def at_height(table: np.ndarray, y: np.ndarray | float) -> np.ndarray:
    """Read a table that has one value for each of `LEVELS`."""
    return np.asarray(np.interp(y, LEVELS, table), dtype=np.float32)


@dataclass(frozen=True)
class Loft:
    """A stack of level superellipses. Each attribute is a table over `LEVELS`.

    Attributes:
        radii: (3, levels) how far each section reaches to the side, to the front and to the back.
        squareness: The exponent, 2 for an ellipse.
        offset: How far the section's centre lies to the side.
    """

    radii: np.ndarray
    squareness: np.ndarray
    offset: np.ndarray

    def distance(self, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """The distance along the ray from the section's centre, shortened where the wall leans."""
        side, front, back = self.radii
        tables = (side, (front + back) / 2, (front - back) / 2)
        width, depth, centre = (at_height(table, y) for table in tables)
        width_slope, depth_slope, centre_slope = (at_height(np.gradient(table, STEP), y) for table in tables)
        x, z, power = x - at_height(self.offset, y), z - centre, at_height(self.squareness, y)
        reach = (np.abs(x / width) ** power + np.abs(z / depth) ** power) ** (1 / power) + 1e-6
        across, forward = x / width / reach, z / depth / reach
        lean = across**2 * width_slope + forward**2 * depth_slope + forward * centre_slope
        return np.sqrt((x * x + z * z + 1e-12) / (1 + lean * lean)) * (1 - 1 / reach)


@dataclass(frozen=True)
class Limb:
    """A round tube that bends once.

    Attributes:
        root: (3,) where it starts.
        directions: (2, 3) unit vectors along its two bones.
        bend: The length of the first bone.
        stations: Distances along it, of which the last is its end.
        radii: Its radius at each station.
    """

    root: np.ndarray
    directions: np.ndarray
    bend: float
    stations: np.ndarray
    radii: np.ndarray

    def centres(self) -> np.ndarray:
        """(stations, 3) points on its axis."""
        lengths = np.stack([np.minimum(self.stations, self.bend), np.maximum(self.stations - self.bend, 0)], axis=1)
        return self.root + lengths @ self.directions

    def locate(self, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far along the tube each point lies, and its distance from the tube's wall, were there no end."""
        elbow = (self.root + self.bend * self.directions[0]).tolist()
        x, y, z = x - elbow[0], y - elbow[1], z - elbow[2]
        upper, lower = (x * dx + y * dy + z * dz for dx, dy, dz in self.directions.tolist())
        along = np.where(upper + lower < 0, np.minimum(upper, 0), np.maximum(lower, 0))
        beyond_root = np.minimum(along + self.bend, 0)
        from_axis = np.sqrt(np.maximum(x * x + y * y + z * z - along**2 + beyond_root**2, 0))
        along = along + self.bend
        return along, from_axis - np.interp(along, self.stations, self.radii).astype(np.float32)


@dataclass(frozen=True)
class Figure:
    """A trunk, with or without arms and legs, mirrored about x = 0.

    Attributes:
        armpit: The height below which a slot parts the arms from the trunk.
        crotch: The height below which a slot parts the legs.
        gap: The width of these slots, which have round ends.
    """

    trunk: Loft
    arm: Limb | None
    leg: Loft | None
    armpit: float
    crotch: float
    gap: float

    def trunk_and_legs(self, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        x = np.abs(x)
        trunk = self.trunk.distance(x, y, z)
        if self.leg is None:
            return trunk
        legs = self.leg.distance(x, y, z)
        joined = legs + ramp(y, self.crotch - 0.07, self.crotch + 0.13) * (trunk - legs)
        return self._slotted(joined, x, y - self.crotch)

    def distance(self, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        trunk = self.trunk_and_legs(x, y, z)
        if self.arm is None:
            return trunk
        along, arm = self.arm.locate(np.abs(x), y, z)
        arm = np.maximum(arm, along - float(self.arm.stations[-1]) - self.gap)
        return self._slotted(smooth_min(trunk, arm, 0.025), (trunk - arm) / 2, y - self.armpit)

    def _slotted(self, solid: np.ndarray, across: np.ndarray, above: np.ndarray) -> np.ndarray:
        radius = self.gap / 2
        slot = np.sqrt(across**2 + np.maximum(above + radius, 0) ** 2) - radius
        return smooth_max(solid, -slot, 0.02)
