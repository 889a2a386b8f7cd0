"""Model cards."""

import re
from collections.abc import Mapping

TEMPLATE = """\
---
library_name: diffusers
pipeline_tag: text-to-3d
tags:
- udiff-pipelines
- unsigned-distance-fields
---

# A UDiFF pipeline

It generates 3D surfaces, open or closed, by diffusion over compressed unsigned distance fields. It makes only the
kinds of shape that it was trained on. Load it with the `udiff-pipelines` package:

```python
from udiff_pipelines import UDiFFPipeline

pipe = UDiFFPipeline.from_pretrained("FOLDER_OR_HUB_ID")
pipe().meshes[0].export("shape.glb")
```

| Fact | Value |
|---|---|
"""


def write_card(facts: Mapping[str, object]) -> str:
    return TEMPLATE + "".join(f"| {name} | {_as_text(value)} |\n" for name, value in facts.items())


def _as_text(value: object) -> str:
    """One line, in which nothing is read as Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>|&~$@:]", lambda match: f"&#{ord(match[0])};", " ".join(str(value).split()))
