"""The page in headless Chromium, judged by what is drawn."""

import io
import os
import re
import shutil
import threading
import time
from urllib.parse import urlsplit

import numpy as np
import pytest
import trimesh
from PIL import Image
from playwright.sync_api import expect, sync_playwright

PATIENCE = 90
FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
RED, GREEN, BLUE = range(3)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def tab(browser, app):
    """The open page. It must ask nothing of any other server."""
    tab, asked = browser.new_page(viewport={"width": 900, "height": 760}), []
    tab.set_default_timeout(PATIENCE * 1000)
    tab.on("request", lambda request: asked.append(urlsplit(request.url)))
    tab.goto(app.blocks.local_url)
    yield tab
    tab.close()
    assert {url.netloc for url in asked if url.scheme.startswith("http")} == {urlsplit(app.blocks.local_url).netloc}


def wait_for_halves(tab, left, right):
    """Wait until the viewer shows one primary colour to the left of another. Returns how bright they are."""
    deadline, box = time.monotonic() + PATIENCE, tab.locator("#viewer canvas").bounding_box()
    while time.monotonic() < deadline:
        pixels = np.asarray(Image.open(io.BytesIO(tab.screenshot(clip=box))).convert("RGB"), dtype=int)
        is_vivid = np.diff(np.sort(pixels), axis=2)[..., 1] > 80
        halves = [is_vivid & (pixels.argmax(axis=2) == channel) for channel in (left, right)]
        if all(half.mean() > 0.05 for half in halves) and np.diff([half.nonzero()[1].mean() for half in halves]) > 0:
            return np.array([pixels[half].max(axis=1).mean() for half in halves])
    pytest.fail(f"The viewer never showed channel {left} to the left of channel {right}.")


def turn(tab):
    """Drag the shape about half way round."""
    box = tab.locator("#viewer canvas").bounding_box()
    x, y = box["x"] + 20, box["y"] + box["height"] / 2
    tab.mouse.move(x, y)
    tab.mouse.down()
    tab.mouse.move(x + 300, y, steps=4)
    tab.mouse.up()


def test_generate_turn_choose_retexture_and_download(tab, pipe):
    resume = threading.Event()
    pipe.before_step = lambda step: step and resume.wait(PATIENCE)
    tab.get_by_label("Prompt").fill("red and blue")
    tab.get_by_label("Seed").fill("3")
    tab.get_by_role("button", name="Generate").click()
    expect(tab.get_by_text("Denoising")).to_be_visible()
    resume.set()

    front = wait_for_halves(tab, RED, BLUE)
    turn(tab)
    back = wait_for_halves(tab, BLUE, RED)
    assert front.min() > 180 and back.min() > 180

    expect(tab.locator("#variants img")).to_have_count(2)
    tab.locator("#variants img").nth(1).click()
    expect(tab.get_by_label("Status")).to_have_value(re.compile("Seed 4,"))
    tab.get_by_label("New look").fill("lime and red")
    tab.get_by_role("button", name="Retexture").click()
    wait_for_halves(tab, GREEN, RED)

    button = tab.get_by_text("Download STL")
    expect(button).not_to_have_attribute("aria-disabled", "true")
    with tab.expect_download() as download:
        button.click()
    assert download.value.suggested_filename == "lime-and-red-4.stl"
    assert trimesh.load_mesh(download.value.path(), "stl").extents == pytest.approx([1.04, 1, 0])


def test_examples_fill_the_form_and_mistakes_stay_text(tab, pipe):
    def fail(step):
        raise ValueError("No <b>bold</b> & no <a href='/'>link</a>")

    pipe.before_step = fail
    tab.get_by_role("button", name="a ladybug").click()
    expect(tab.get_by_label("number input for Guidance")).to_have_value("4")
    tab.get_by_role("button", name="Photo: dotted dress").click()
    expect(tab.locator("#uploads img")).to_be_visible()
    tab.get_by_role("button", name="Part: legs").click()
    expect(tab.get_by_label("Bottom")).to_be_checked()
    expect(tab.get_by_label("number input for Guidance")).to_have_value("2.5")
    tab.get_by_role("button", name="Generate").click()

    expect(tab.locator(".toast-body")).to_contain_text("No <b>bold</b> & no <a href='/'>link</a>")
    (call,) = pipe.calls
    assert call["prompt"] == "khaki trousers" and len(call["partial"].vertices) == 4000 and "image" not in call
