"""A glTF scene as a viewer first shows it: placed, instanced, morphed and skinned, but not animated."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from .contents import MAX_ELEMENTS, Contents, Material
from .gltf_data import Document, Json
from .polygons import check_indices, fan, strip

_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6
_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


def read_gltf(data: bytes, path: Path) -> Contents:
    document = Document(data, path)
    tree = document.tree
    nodes = tree.get("nodes") or [{"mesh": index} for index in range(len(tree.get("meshes", [])))]
    world, root_of = _place_nodes(nodes)
    scenes = tree.get("scenes")
    roots = set(scenes[tree.get("scene", 0)].get("nodes", []) if scenes else root_of.values())
    material = cache(lambda index: _material(document, index))

    parts, total = [], 0
    for index, node in enumerate(nodes):
        if "mesh" not in node or not (root_of[index] in roots or index in roots):
            continue
        mesh = tree["meshes"][node["mesh"]]
        placements = world[index] @ _instances(document, node)
        for primitive in mesh["primitives"]:
            mode = primitive.get("mode", _TRIANGLES)
            if "POSITION" not in primitive["attributes"] or mode not in (_POINTS, _TRIANGLES, _STRIP, _FAN):
                continue
            attributes, indices = document.primitive(primitive)
            part = _read_primitive(attributes, indices, mode, *material(primitive.get("material")))
            total += len(placements) * max(len(part.vertices), len(part.faces))
            if total > MAX_ELEMENTS:
                raise ValueError(f"its scene has more than the limit of {MAX_ELEMENTS:,} faces or vertices")
            for weight, target in zip(
                node.get("weights", mesh.get("weights", [])), primitive.get("targets", []), strict=False
            ):
                if weight and "POSITION" in target:
                    part.vertices += weight * document.accessor(target["POSITION"])
            if "skin" in node and "JOINTS_0" in attributes:  # the joints alone place a skinned mesh
                parts.append(_skinned(part, attributes, _joint_matrices(document, tree["skins"][node["skin"]], world)))
            else:
                parts += [_moved(part, placement) for placement in placements]
    return _join([part for part in parts if len(part.faces)] or parts)


def _place_nodes(nodes: list[Json]) -> tuple[dict[int, np.ndarray], dict[int, int]]:
    """Each node's (4, 4) matrix in the scene, and the root above it."""
    children = {child for node in nodes for child in node.get("children", [])}
    pending = [(index, index, np.eye(4)) for index in range(len(nodes)) if index not in children]
    world, root_of = {}, {}
    while pending:
        index, root, parent = pending.pop()
        if index in world:
            raise ValueError(f"node {index} has two parents, or is its own ancestor")
        node = nodes[index]
        local = np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else _compose(node)[0]
        world[index], root_of[index] = parent @ local, root
        pending += [(child, root, world[index]) for child in node.get("children", [])]
    if len(world) < len(nodes):
        raise ValueError("a node is its own ancestor")
    return world, root_of


def _compose(pose: Json) -> np.ndarray:
    """(N, 4, 4) matrices from a translation, a rotation and a scale, each one row or N."""
    translation, rotation, scale = (np.array(pose.get(name, rest), float, ndmin=2) for name, rest in _REST.items())
    matrices = np.tile(np.eye(4), (max(len(translation), len(rotation), len(scale)), 1, 1))
    matrices[:, :3, :3] = Rotation.from_quat(rotation).as_matrix() * scale[:, None]
    matrices[:, :3, 3] = translation
    return matrices


def _instances(document: Document, node: Json) -> np.ndarray:
    attributes = node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {})
    return _compose({name.lower(): document.accessor(index) for name, index in attributes.items()})


def _material(document: Document, index: int | None) -> tuple[Material | None, Json]:
    """The material, and how its image is laid on."""
    if index is None:
        return None, {}
    material = document.tree["materials"][index]
    metallic = material.get("pbrMetallicRoughness", {})
    glossy = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    linear = metallic.get("baseColorFactor") or glossy.get("diffuseFactor")
    mapping = metallic.get("baseColorTexture") or glossy.get("diffuseTexture")
    colour = tuple(max(value, 0) ** (1 / 2.2) for value in linear[:3]) if linear else Material.colour
    if not mapping:
        return Material(colour) if linear else None, {}
    texture = document.tree["textures"][mapping["index"]]
    source = texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")
    image = None if source is None else document.image(source)
    return Material(colour, image), mapping | mapping.get("extensions", {}).get("KHR_texture_transform", {})


def _read_primitive(
    attributes: dict[str, np.ndarray], indices: np.ndarray, mode: int, material: Material | None, mapping: Json
) -> Contents:
    part = Contents(attributes["POSITION"].astype(np.float64), materials=[material] if material else [])
    check_indices(indices, part.vertices)
    if mode == _TRIANGLES:
        part.faces = indices[: len(indices) // 3 * 3].reshape(-1, 3)
    elif mode != _POINTS:
        part.faces = strip(indices) if mode == _STRIP else indices[fan(len(indices))]
    if "COLOR_0" in attributes:
        part.colours = attributes["COLOR_0"][:, :3]
    if mapping and (uv := attributes.get(f"TEXCOORD_{mapping.get('texCoord', 0)}")) is not None:
        cosine, sine = np.cos(mapping.get("rotation", 0)), np.sin(mapping.get("rotation", 0))
        uv = (uv * mapping.get("scale", 1)) @ np.array([[cosine, -sine], [sine, cosine]]) + mapping.get("offset", 0)
        part.uv = (uv * (1, -1) + (0, 1))[part.faces]
    return part


def _moved(part: Contents, matrix: np.ndarray) -> Contents:
    """A mirroring matrix turns faces inside out, so their corners are reversed."""
    order = slice(None, None, -1 if np.linalg.det(matrix) < 0 else 1)
    vertices = part.vertices @ matrix[:3, :3].T + matrix[:3, 3]
    return replace(
        part, vertices=vertices, faces=part.faces[:, order], uv=None if part.uv is None else part.uv[:, order]
    )


def _joint_matrices(document: Document, skin: Json, world: dict[int, np.ndarray]) -> np.ndarray:
    matrices = np.array([world[joint] for joint in skin["joints"]])
    if "inverseBindMatrices" in skin:
        matrices = matrices @ document.accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4)[: len(matrices)].mT
    return matrices


def _skinned(part: Contents, attributes: dict[str, np.ndarray], matrices: np.ndarray) -> Contents:
    """Each vertex goes to the weighted mean of where its joints take it. One with no weight follows its first joint."""
    sets = [name.removeprefix("JOINTS") for name in sorted(attributes) if name.startswith("JOINTS_")]
    joints = np.hstack([attributes[f"JOINTS{name}"] for name in sets]).astype(np.int64)
    weights = np.hstack([attributes[f"WEIGHTS{name}"] for name in sets]).astype(np.float64)
    weights[~weights.any(axis=1), 0] = 1
    weights /= weights.sum(axis=1, keepdims=True)
    blend = np.zeros((len(joints), 3, 4))
    for joint, weight in zip(joints.T, weights.T, strict=True):
        blend += weight[:, None, None] * matrices[np.where(weight != 0, joint, 0), :3]
    return replace(part, vertices=np.einsum("vij,vj->vi", blend[..., :3], part.vertices) + blend[..., 3])


def _join(parts: list[Contents]) -> Contents:
    if not parts:
        return Contents(np.empty((0, 3)))
    starts = np.cumsum([0] + [len(part.vertices) for part in parts])
    faces = np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=False)])
    joined = Contents(np.concatenate([part.vertices for part in parts]), faces, weld=True)
    materials = [part.materials[0] if part.materials else Material() for part in parts]
    if any(part.materials for part in parts):
        index_of = {material: index for index, material in enumerate(dict.fromkeys(materials))}
        joined.materials = list(index_of)
        joined.material_of = np.repeat([index_of[each] for each in materials], [len(part.faces) for part in parts])
    if any(part.colours is not None for part in parts):
        joined.colours = np.concatenate(
            [
                np.tile(material.colour, (len(part.vertices), 1)) if part.colours is None else part.colours
                for part, material in zip(parts, materials, strict=True)
            ]
        )
    if any(part.uv is not None for part in parts):
        joined.uv = np.concatenate(
            [np.zeros((len(part.faces), 3, 2)) if part.uv is None else part.uv for part in parts]
        )
    return joined
