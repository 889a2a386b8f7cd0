"""The page, and what its controls do."""

import time
from dataclasses import dataclass, field
from typing import Any

import gradio as gr

from ..geometry.files import SHAPE_SUFFIXES
from .examples import DEFAULT_SHARE, EXAMPLES, GARMENTS, SAMPLES
from .guards import GuardedBlocks, friendly_errors
from .limits import MAX_GUIDANCE, MAX_PROMPT_LENGTH, MAX_VARIANTS, MAX_WAITING
from .studio import FORMATS, Studio, Variant
from .uploads import Placement, read_partial, read_photo

TITLE = "UDiFF"
HEADER = f"# {TITLE}\nDescribe it, show a photo, or upload a part. You get a textured mesh with real openings."
HINT = "Drag to turn the shape, and scroll to zoom."
# Degrees round from +X and down from +Y: the front, from a little to the side and above.
CAMERA_ANGLES = (70, 80)
# In diagonals of the shape's box. The viewer's own choice cuts off the hems of tall shapes.
CAMERA_DISTANCE = 1.35
VIEWER_HEIGHT = 560
# Events that use a pipeline share one queue.
HEAVY: dict[str, Any] = {"concurrency_id": "pipeline", "concurrency_limit": 1}
UNLISTED: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}

Updates = dict[gr.components.Component, Any]


@dataclass
class Session:
    """One visitor's results."""

    variants: list[Variant] = field(default_factory=list)
    index: int = 0

    @property
    def shown(self) -> Variant:
        if not self.variants:
            raise ValueError("Generate a shape first.")
        return self.variants[self.index]


class Page:
    """Builds `blocks`. Visitors' words are only ever shown in text boxes and escaped messages."""

    def __init__(self, studio: Studio) -> None:
        self.studio = studio
        gr.set_static_paths([SAMPLES])
        with GuardedBlocks(title=TITLE, analytics_enabled=False) as self.blocks:
            self.session = gr.State(Session())
            gr.Markdown(HEADER, elem_id="header")
            with gr.Row():
                with gr.Column(scale=2, min_width=340):
                    self._add_inputs()
                    self._add_examples()
                with gr.Column(scale=3, min_width=340):
                    self._add_results()
            self._connect()
        self.blocks.queue(max_size=MAX_WAITING, api_open=False)

    def _add_inputs(self) -> None:
        names = list(self.studio.pipelines)
        self.prompt = gr.Textbox(
            label="Prompt",
            placeholder="A shape and its look",
            max_lines=3,
            max_length=MAX_PROMPT_LENGTH,
            autofocus=True,
        )
        with gr.Row(elem_id="uploads"):
            self.photo = gr.Image(
                label="Photo", type="filepath", image_mode=None, sources="upload", buttons=[], height=170
            )
            self.partial = gr.File(label="Part to complete", file_types=list(SHAPE_SUFFIXES), height=170)
        with gr.Group(visible=False) as self.placing:
            places = [place.value for place in Placement]
            self.placement = gr.Radio(places, value=places[0], label="Where the part lies", info="+Y is up.")
            self.share = gr.Slider(0.1, 1, DEFAULT_SHARE, step=0.05, label="Its share of the whole height")
        with gr.Group():
            with gr.Row():
                self.checkpoint = gr.Dropdown(names, value=names[0], label="Checkpoint", filterable=False)
                self.seed = gr.Textbox(
                    label="Seed", placeholder="Random", max_lines=1
                )  # A gr.Number can't start blank.
            with gr.Row():
                self.count = gr.Slider(1, MAX_VARIANTS, 2, step=1, precision=0, label="Variants", buttons=[])
                default = self.default_guidance(names[0])
                self.guidance = gr.Slider(0, MAX_GUIDANCE, default, step=0.1, label="Guidance", buttons=[])
        self.generate_button = gr.Button("Generate", variant="primary")

    def _add_results(self) -> None:
        with gr.Row():
            self.viewer = gr.Model3D(
                show_label=False,
                interactive=False,
                height=VIEWER_HEIGHT,
                scale=5,
                elem_id="viewer",
            )
            self.gallery = gr.Gallery(
                show_label=False,
                interactive=False,
                allow_preview=False,
                buttons=[],
                columns=1,
                height=VIEWER_HEIGHT,
                object_fit="contain",
                min_width=150,
                scale=0,
                elem_id="variants",
            )
        self.status = gr.Textbox(
            HINT, label="Status", container=False, interactive=False, max_lines=4, elem_id="status"
        )
        with gr.Row(equal_height=True):
            self.look = gr.Textbox(
                label="New look",
                placeholder="A new look for this shape, such as red tartan",
                container=False,
                max_lines=1,
                max_length=MAX_PROMPT_LENGTH,
                scale=3,
            )
            self.retexture_button = gr.Button("Retexture", size="md", min_width=120)
        with gr.Row():
            self.downloads = [
                gr.DownloadButton(f"Download {kind}", interactive=False, size="md", min_width=120) for kind in FORMATS
            ]

    def _add_examples(self) -> None:
        """Each example sets every condition, so that none is left over from the last."""
        offered = {example.label: example for example in EXAMPLES if example.checkpoint in self.studio.pipelines}
        if offered:
            gr.Examples(
                [example.inputs for example in offered.values()],
                [self.prompt, self.checkpoint, self.photo, self.partial, self.placement, self.share],
                example_labels=list(offered),
                examples_per_page=len(offered),
                cache_examples=False,
                elem_id="examples",
            )

    def _connect(self) -> None:
        results = [self.viewer, self.gallery, self.status, self.session, *self.downloads]
        request = [self.prompt, self.photo, self.partial, self.placement, self.share]
        settings = [self.checkpoint, self.seed, self.count, self.guidance]
        shown: dict[str, Any] = {"show_progress_on": self.viewer, "outputs": results}
        events = [
            gr.on(
                [self.generate_button.click, self.prompt.submit], self.generate, request + settings, **shown, **HEAVY
            ),
            gr.on(
                [self.retexture_button.click, self.look.submit],
                self.retexture,
                [self.session, self.look, self.seed],
                **shown,
                **HEAVY,
            ),
            self.gallery.select(self.choose, self.session, results, **UNLISTED),
        ]
        # The other formats are written after the shape is on screen.
        for event in events:
            listing = {} if event is events[0] else UNLISTED
            event.success(self.export, self.session, self.downloads, trigger_mode="always_last", **listing)
        self.checkpoint.change(self.default_guidance, self.checkpoint, self.guidance, **UNLISTED)
        self.partial.change(lambda path: gr.Group(visible=bool(path)), self.partial, self.placing, **UNLISTED)

    def default_guidance(self, checkpoint: str) -> float:
        return min(self.studio.pipelines[checkpoint].config.guidance_scale, MAX_GUIDANCE)

    def generate(
        self,
        prompt: str | None = None,
        photo: str | None = None,
        partial: str | None = None,
        placement: str = Placement.TOP,
        share: float = DEFAULT_SHARE,
        checkpoint: str = GARMENTS,
        seed: str | None = None,
        variants: int = 1,
        guidance: float | None = None,
        progress: gr.Progress = gr.Progress(),  # noqa: B008 (Gradio looks for this default.)
    ) -> Updates:
        """Make shapes from any mix of a prompt, a photo and a part. `export` then gives the first one's files."""
        started, prompt = time.perf_counter(), prompt or ""
        with friendly_errors(self.studio.folder):
            conditions = read_partial(partial, Placement(placement), share) if partial else {}
            if photo:
                conditions["image"] = read_photo(photo)
            first = _parse_seed(seed)
            made, notes = self.studio.generate(checkpoint, prompt, first, variants, guidance, progress, **conditions)
        if not conditions and not prompt.strip():
            notes.append("With nothing to go on, the shapes are drawn at random.")
        session, seconds = Session(made), time.perf_counter() - started
        return self._show(session, f"Made {len(made)} in {seconds:.1f} s.", *notes) | self._list(session)

    def retexture(self, session: Session, look: str | None, seed: str | None = None) -> Updates:
        """Paint the shape that is shown anew."""
        with friendly_errors(self.studio.folder):
            session.variants[session.index] = self.studio.retexture(session.shown, look or "", _parse_seed(seed))
        return self._show(session, "Retextured.") | self._list(session)

    def choose(self, session: Session, event: gr.SelectData) -> Updates:
        with friendly_errors(self.studio.folder):
            if event.index in range(len(session.variants)):
                session.index = event.index
            session.shown.check()
        return self._show(session, HINT)

    def export(self, session: Session) -> list[gr.DownloadButton]:
        """The shape that is shown, as GLB, zipped OBJ, PLY and STL."""
        with friendly_errors(self.studio.folder):
            variant = session.shown
            return [gr.DownloadButton(value=str(variant.export(kind)), interactive=True) for kind in FORMATS]

    def _show(self, session: Session, *notes: str) -> Updates:
        """The downloads are off until `export` has caught up, so that they never give another shape."""
        variant = session.shown
        camera = (*CAMERA_ANGLES, CAMERA_DISTANCE * variant.diagonal)
        return {
            self.viewer: gr.Model3D(str(variant.glb), camera_position=camera),
            self.status: " ".join([f"Seed {variant.seed}, {variant.faces:,} faces.", *notes]),
            self.session: session,
        } | {button: gr.DownloadButton(interactive=False) for button in self.downloads}

    def _list(self, session: Session) -> Updates:
        thumbnails = [(str(variant.thumbnail), str(variant.seed)) for variant in session.variants]
        return {self.gallery: gr.Gallery(thumbnails, selected_index=session.index)}


def _parse_seed(text: str | None) -> int | None:
    try:
        return int(text) if text and text.strip() else None
    except ValueError:
        raise ValueError("The seed must be a whole number, or blank for a random one.") from None
