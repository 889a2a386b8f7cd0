"""The loops over every texel that painting needs."""

import numpy as np

from ..jit import compiled


@compiled()
def cover(pixels: np.ndarray, colour: np.ndarray, alpha: np.ndarray) -> None:
    """Lay one colour over (N, 3) pixels, with (N,) opacities that are clamped to [0, 1]."""
    for index in range(len(pixels)):
        share = min(alpha[index], 1)
        if share > 0:
            for channel in range(3):
                pixels[index, channel] += share * (colour[channel] - pixels[index, channel])


@compiled()
def shade(pixels: np.ndarray, amount: np.ndarray) -> None:
    """Lighten or darken (N, 3) pixels by (N,) shares. A little is added outright, so that it shows on black."""
    for index in range(len(pixels)):
        for channel in range(3):
            value = pixels[index, channel]
            pixels[index, channel] = min(max(value + (0.8 * value + 40) * amount[index], 0), 255)


@compiled()
def sample_volume(volume: np.ndarray, points: np.ndarray, transform: np.ndarray, out: np.ndarray) -> None:
    """Read a repeating cube, whose side is a power of two, trilinearly at (N, 3) points moved by a (3, 4) transform."""
    wrap = len(volume) - 1
    for index in range(len(points)):
        px, py, pz = points[index, 0], points[index, 1], points[index, 2]
        x = transform[0, 0] * px + transform[0, 1] * py + transform[0, 2] * pz + transform[0, 3]
        y = transform[1, 0] * px + transform[1, 1] * py + transform[1, 2] * pz + transform[1, 3]
        z = transform[2, 0] * px + transform[2, 1] * py + transform[2, 2] * pz + transform[2, 3]
        fx, fy, fz = np.floor(x), np.floor(y), np.floor(z)
        x, y, z = x - fx, y - fy, z - fz
        i, j, k = int(fx) & wrap, int(fy) & wrap, int(fz) & wrap
        i1, j1, k1 = (i + 1) & wrap, (j + 1) & wrap, (k + 1) & wrap
        a = volume[i, j, k] + z * (volume[i, j, k1] - volume[i, j, k])
        b = volume[i, j1, k] + z * (volume[i, j1, k1] - volume[i, j1, k])
        c = volume[i1, j, k] + z * (volume[i1, j, k1] - volume[i1, j, k])
        d = volume[i1, j1, k] + z * (volume[i1, j1, k1] - volume[i1, j1, k])
        near, far = a + y * (b - a), c + y * (d - c)
        out[index] = near + x * (far - near)


@compiled()
def stamp(
    pixels: np.ndarray,
    points: np.ndarray,
    cell_of: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    frames: np.ndarray,
    sprites: np.ndarray,
    sprite_of: np.ndarray,
) -> None:
    """Wrap sprites onto the surface, each round its own site.

    A texel keeps its direction from the site, and its distance through space, so no curve or fold can smear a sprite.
    `members[starts[c]:starts[c + 1]]` are the sites that may reach cell c. `frames` (M, 3, 3) holds each site's
    centre and its two axes, divided by its radius. `sprites` (K, S, S, 4) have premultiplied alpha.
    """
    half = (sprites.shape[1] - 1) / 2
    for index in range(len(points)):
        for member in range(starts[cell_of[index]], starts[cell_of[index] + 1]):
            site = members[member]
            dx = points[index, 0] - frames[site, 0, 0]
            dy = points[index, 1] - frames[site, 0, 1]
            dz = points[index, 2] - frames[site, 0, 2]
            ax, ay, az = frames[site, 1, 0], frames[site, 1, 1], frames[site, 1, 2]
            reach = (dx * dx + dy * dy + dz * dz) * (ax * ax + ay * ay + az * az)
            if reach >= 0.999:
                continue
            x = dx * ax + dy * ay + dz * az
            y = dx * frames[site, 2, 0] + dy * frames[site, 2, 1] + dz * frames[site, 2, 2]
            flat = x * x + y * y
            if flat < 0.15 * reach - 0.01:  # Straight above the site, so on some other sheet.
                continue
            stretch = half * np.sqrt(reach / (flat + 1e-12))
            x, y = half + x * stretch, half - y * stretch
            column, row, sprite = int(x), int(y), sprite_of[site]
            x, y, kept = x - column, y - row, 1.0
            for channel in (3, 0, 1, 2):
                upper = (1 - x) * sprites[sprite, row, column, channel] + x * sprites[sprite, row, column + 1, channel]
                lower = (1 - x) * sprites[sprite, row + 1, column, channel]
                lower += x * sprites[sprite, row + 1, column + 1, channel]
                value = upper + y * (lower - upper)
                if channel < 3:
                    pixels[index, channel] = value + kept * pixels[index, channel]
                elif value == 0:
                    break
                else:
                    kept = 1 - value / 255
