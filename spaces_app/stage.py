"""Put the Space in a new folder, ready to upload: the app, its card, the package's wheel and its requirements."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent


def stage(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        sys.exit(f"Error: {folder} is in use. Name a new or empty folder.")
    project = tomllib.loads((HERE.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    requirements = project["dependencies"] + project["optional-dependencies"]["demo"]
    with tempfile.TemporaryDirectory() as draft:
        build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", draft, str(HERE.parent)]
        if subprocess.run(build).returncode:
            sys.exit("Error: pip couldn't build the wheel.")
        Path(draft, "requirements.txt").write_text("\n".join(requirements) + "\n")
        folder.mkdir(parents=True, exist_ok=True)
        for path in [*Path(draft).iterdir(), HERE / "app.py", HERE / "README.md"]:
            shutil.copy(path, folder)
    print(f"Staged the Space in {folder}. Upload it with: hf upload USER/NAME {folder} . --repo-type space")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    stage(parser.parse_args().folder)
