import subprocess
import sys
import zipfile
from email import message_from_bytes
from pathlib import Path

from huggingface_hub import SpaceCard
from packaging.requirements import Requirement

STAGE = [sys.executable, Path(__file__).parents[2] / "spaces_app" / "stage.py"]


def test_the_staged_folder_is_a_whole_space(tmp_path):
    folder = tmp_path / "my space"
    subprocess.run([*STAGE, folder], check=True)

    card = SpaceCard.load(folder / "README.md").data
    listed = {need.name: need for need in map(Requirement, (folder / "requirements.txt").read_text().splitlines())}
    assert card.sdk == "gradio" and card.python_version and card.sdk_version in listed["gradio"].specifier
    with zipfile.ZipFile(*folder.glob("*.whl")) as wheel:
        assert {"udiff_pipelines/demo/style.css", "udiff_pipelines/demo/samples/legs.ply"} <= set(wheel.namelist())
        (metadata,) = [message_from_bytes(wheel.read(name)) for name in wheel.namelist() if name.endswith("/METADATA")]
    needs = map(Requirement, metadata.get_all("Requires-Dist"))
    needed = {need.name for need in needs if not need.marker or need.marker.evaluate({"extra": "demo"})}
    assert needed == {name.lower().replace("_", "-") for name in listed}

    # Without site packages, the app gets as far as importing its first dependency, from the wheel's own code.
    run = subprocess.run([sys.executable, "-S", folder / card.app_file], cwd=tmp_path, capture_output=True, text=True)
    assert "No module named 'lazy_loader'" in run.stderr

    again = subprocess.run([*STAGE, folder], capture_output=True, text=True)
    assert again.returncode and "new or empty folder" in again.stderr
