"""A profiler for Huawei Ascend vector kernels that needs no NPU and no vendor SDK."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from npuscope.support.errors import Error, InputError, KernelFault, SourceError
from npuscope.support.limits import Limits

if TYPE_CHECKING:
    from npuscope.launch.kernel import Kernel, load
    from npuscope.measured.captures import open_capture
    from npuscope.operators import profile
    from npuscope.operators.survey import survey_model
    from npuscope.recipes.folder import open_folder
    from npuscope.recipes.launchfile import open_launch
    from npuscope.recipes.layer import decoder_layer
    from npuscope.recipes.saved import open_run
    from npuscope.recipes.sequence import Step, open_sequence, profile_sequence
    from npuscope.run import Run
    from npuscope.search import sweep, tune
    from npuscope.timing.chip import Chip
    from npuscope.timing.profile_file import chip

__all__ = [
    "Chip",
    "Error",
    "InputError",
    "Kernel",
    "KernelFault",
    "Limits",
    "Run",
    "SourceError",
    "Step",
    "chip",
    "decoder_layer",
    "load",
    "open_capture",
    "open_folder",
    "open_launch",
    "open_run",
    "open_sequence",
    "profile",
    "profile_sequence",
    "survey_model",
    "sweep",
    "tune",
]

# These bring in numba and pandas, so they are imported on first use.
_HOMES = {
    "Chip": "timing.chip",
    "chip": "timing.profile_file",
    "decoder_layer": "recipes.layer",
    "Kernel": "launch.kernel",
    "load": "launch.kernel",
    "open_capture": "measured.captures",
    "open_folder": "recipes.folder",
    "open_launch": "recipes.launchfile",
    "open_run": "recipes.saved",
    "profile": "operators",
    "Run": "run",
    **dict.fromkeys(("Step", "open_sequence", "profile_sequence"), "recipes.sequence"),
    "survey_model": "operators.survey",
    "sweep": "search",
    "tune": "search",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
