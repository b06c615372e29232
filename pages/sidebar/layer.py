"""The controls of a decoder layer or a sequence file, and of the launch of it that other pages show."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from npuscope.operators.description import translated
from npuscope.recipe import Knob
from npuscope.recipes.layer import decoder, source
from npuscope.recipes.layer.examples import EXAMPLES
from npuscope.recipes.sequence import SequenceFile, open_sequence, parse_sequence
from npuscope.recipes.sequence.carrying import STACKED
from npuscope.service.bench import is_launch
from npuscope.service.refusals import Prompt, Refusal
from npuscope.service.sequences import Chosen, uploaded_sequence
from npuscope.service.uploads import Upload
from npuscope.support.errors import InputError
from npuscope.support.resources import app_root
from npuscope.support.translation import marked, tr
from npuscope.timing.profile_file import chip as find_chip
from pages.sidebar.chips import chip_titles, l2_titles, startup_control, with_figures
from pages.sidebar.knobs import applied_knobs, apply_knobs, knob_control
from pages.sidebar.paths import DOWNLOAD, READ, typed_path
from pages.state import audience, settings
from pages.state.addresses import go_to
from pages.state.choice import Choice
from pages.widgets.current import cache
from pages.widgets.text import plain
from pages.widgets.uploads import uploader

LAUNCH, KNOBS = "layer.launch", "layer.knobs"
_OF_A_LAUNCH = (KNOBS, "core", "line")
_OF_A_SOURCE = (LAUNCH, "layer.l2", *_OF_A_LAUNCH)
_EXAMPLE_FILE = "vector_layer"
_UPLOAD, _DOWNLOADED = "layer upload", "layer download"
_FILES = marked("A model's config.json, or a sequence file with the launch files and kernels that it names.")
_L2 = marked(
    "What L2 holds before the first launch; from there on it carries over. Stacked is as the layer before "
    "leaves it, and warm as the very same launches do."
)

Model = tuple[source.Config, str]


def controls() -> Choice:
    """For the pages that show one launch."""
    box = st.container()
    chosen = sequence_controls()
    names = list(chosen.sequence.document.table("launches"))
    with box:
        name = settings.choice(LAUNCH, tr("Launch shown"), names, names[0], resets=_OF_A_LAUNCH)
        knobs = applied_knobs(KNOBS, tr("Back to the sequence's knobs"))
        if st.button(tr("All launches"), key="to-layer", icon=":material/layers:", width="stretch"):
            go_to("layer")
    request = chosen.launch(name, knobs, cache())
    return Choice(request, left_out(chosen), lambda changed: apply_knobs(KNOBS, changed))


def open_launch(name: str) -> None:
    """Make it the run that the other pages show."""
    settings.reset(_OF_A_LAUNCH)
    settings.update(**{"op": "layer", LAUNCH: name})


def left_out(chosen: Chosen) -> tuple[str, ...]:
    return tuple(chosen.upload.files) if chosen.upload else ()


def sequence_controls() -> Chosen:
    titles = {name: name for name in EXAMPLES}
    titles |= {_EXAMPLE_FILE: tr("Vector operators alone"), "upload": tr("Uploaded files")}
    if audience.is_local():
        titles |= {"path": tr("File on this computer"), "model": tr("Hugging Face model")}
    resets = (*_OF_A_SOURCE, *settings.family("layer.set"))
    way = settings.choice("layer", tr("Model or sequence"), titles, next(iter(EXAMPLES)), resets=resets)
    upload = _upload() if way == "upload" else None
    found = _source(way, upload)
    sizes, conditions = st.container(), st.container()
    own = found if isinstance(found, SequenceFile) else None
    # Drawn first because the sizes may be refused, which must not take these away.
    with conditions:
        chosen = _conditions(own)
    with sizes:
        sequence = _with_parameters(found) if isinstance(found, SequenceFile) else _layer(*found)
    return Chosen(sequence.changed(**chosen), audience.limits(), audience.is_local(), upload)


def _source(way: str, upload: Upload | None) -> SequenceFile | Model:
    if upload:
        return _uploaded(upload)
    if way == "model":
        return _downloaded()
    if way == _EXAMPLE_FILE:
        file = app_root() / "examples" / way / "sequence.toml"
        return parse_sequence(file.read_text("utf-8"))
    if way != "path":
        return EXAMPLES[way], way
    help = tr("A config.json, a model's folder, or a sequence file.")
    path = typed_path(
        "layer.path", tr("Path"), *READ, placeholder="~/model/config.json", help=help, resets=_OF_A_SOURCE
    )
    if not path:
        raise Prompt(tr("Type the path of a config.json or of a sequence file in the sidebar."))
    return open_sequence(path) if is_launch(path) else source.find_config(Path(path))


def _upload() -> Upload:
    def keep(upload: Upload) -> None:
        _uploaded(upload)  # Files that are refused leave those in use.
        if _UPLOAD in st.session_state:
            settings.reset((*_OF_A_SOURCE, *settings.family("layer.set")))
        st.session_state[_UPLOAD] = upload

    uploader(
        tr("A config.json or a sequence"), "layer-files", keep, accept_multiple_files=True, help=tr(_FILES)
    )
    if (upload := st.session_state.get(_UPLOAD)) is None:
        raise Prompt(tr("Upload a model's config.json, or a sequence file, in the sidebar."))
    return upload


def _uploaded(upload: Upload) -> SequenceFile | Model:
    if (sequence := uploaded_sequence(upload, audience.is_local())) is not None:
        return sequence
    name = source.CONFIG if source.CONFIG in upload.files else next(iter(upload.files))
    return source.read_config(upload.files[name], name), "" if name == source.CONFIG else Path(name).stem


def _downloaded() -> Model:
    help = tr("Only its config.json is downloaded.")
    name = typed_path(
        "layer.model", tr("Model"), *DOWNLOAD, placeholder="owner/model", help=help, resets=_OF_A_SOURCE
    )
    if not name:
        raise Prompt(tr("Type a model's name in the sidebar, such as Qwen/Qwen3-8B."))
    # Each redrawing would otherwise ask the hub again.
    if st.session_state.get(_DOWNLOADED, [None])[0] != name:
        try:
            with st.spinner(tr("Downloading the model…"), show_time=True):
                st.session_state[_DOWNLOADED] = name, source.download_config(name)
        except InputError as error:
            st.session_state[_DOWNLOADED] = name, str(error)
    if isinstance(found := st.session_state[_DOWNLOADED][1], str):
        raise Refusal(found, tr("Try again"), lambda: st.session_state.pop(_DOWNLOADED, None))
    return found


def _layer(config: source.Config, name: str) -> SequenceFile:
    sizes = []
    for column, knob in zip(st.columns(2, gap="xsmall"), (decoder.BATCH, decoder.LENGTH), strict=True):
        with column:
            sizes.append(_knob("layer", translated(knob)))
    dtypes = {"own": tr("As the model")} | {str(each): str(each) for each in decoder.DTYPES}
    dtype = settings.choice("layer.dtype", tr("Dtype"), dtypes, "own")
    return decoder.layer_of(config, name, sizes[0], sizes[1], None if dtype == "own" else dtype)


def _with_parameters(sequence: SequenceFile) -> SequenceFile:
    free = [knob for knob in sequence.knobs() if knob.default is not None]
    values = {x.name: _knob("layer.set", replace(x, title=plain(x.title), help=plain(x.help))) for x in free}
    return sequence.changed({x.name: values[x.name] for x in free if values[x.name] != x.default})


def _knob(family: str, knob: Knob) -> Any:
    return knob_control(replace(knob, name=f"{family}.{knob.name}"))


def _conditions(own: SequenceFile | None) -> dict[str, Any]:
    """A sequence file has defaults of its own."""
    default = own.chip if own else find_chip("910b1")
    left, right = st.columns([6, 5], gap="xsmall")
    with left:
        name = settings.choice(
            "chip", tr("Chip"), {default.name: tr(default.title)} | chip_titles(), default.name
        )
    with right:
        states = {STACKED: tr(STACKED)} | l2_titles()
        l2 = settings.choice("layer.l2", tr("L2 at first"), states, own.l2 if own else STACKED, help=tr(_L2))
    startup = startup_control(own.startup if own else "model")
    chip = with_figures(default if name == default.name else find_chip(name))
    return {"chip": chip, "l2": l2, "startup": startup}
