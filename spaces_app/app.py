"""The Space: `udiff demo`, from the wheel beside this file or else from the installed package."""

import os
import sys
import tempfile
import zipfile
from pathlib import Path

if __name__ == "__main__":
    # A Space installs its requirements before its other files arrive, so they can't name the wheel.
    with tempfile.TemporaryDirectory() as packages:
        for wheel in Path(__file__).parent.glob("udiff_pipelines-*.whl"):
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(packages)
        sys.path.insert(0, packages)

        from udiff_pipelines.cli import main

        # Spaces set this variable. Without it, the app stays on loopback.
        sys.argv[1:1] = ["demo", "--host", os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1")]
        main()
