"""Finds the functions that PyTorch would call, and reads their parameters as an operator's definition."""

import re

from npuscope.dtypes import DType
from npuscope.recipes.folder.definition import ND, Attribute, Definition, Port
from npuscope.recipes.folder.files import Files, code_of, sources_under
from npuscope.recipes.folder.functions import Function, functions_in

_DTYPES = tuple(
    map(DType.parse, ("f16", "bf16", "f32", "f64", "i64", "i32", "i16", "i8", "u8", "bool")),
)


def launchers(files: Files) -> list[Function]:
    """Host functions in the kernels' own files."""
    return [each for path in files.kernel_sources() for each in functions_in(path) if "<<<" in each.text]


def entry_points(files: Files) -> dict[str, Function]:
    """By name. Where the folder has no host files, they are in the folder above, and call its launchers."""
    above = sorted(files.root.parent.glob("*.cpp"))
    if own := sources_under(files.root / "op_host"):
        every = [each for path in own for each in functions_in(path)]
        found = [each for each in every if each.takes_tensors and not any(x.names(each) for x in every)]
        bound = set(re.findall(r"\w+", "".join(map(code_of, above))))
        found = [each for each in found if each.name in bound] or found
    else:
        wanted = launchers(files)
        every = [each for path in above for each in functions_in(path)]
        found = [each for each in every if each.takes_tensors and any(map(each.names, wanted))]
    return {each.name: each for each in found}


def definition_of(function: Function) -> Definition:
    def port(name: str, is_optional: bool) -> Port:
        return Port(name, False, (_DTYPES,), (ND,), "", "", is_optional, False, False, False, False, {})

    tensors = [
        port(name, kind == "tensor?") for kind, name in function.parameters if kind in ("tensor", "tensor?")
    ]
    others = [
        Attribute(name, kind, None) for kind, name in function.parameters if kind and "tensor" not in kind
    ]
    names = tuple(name for _, name in function.parameters)
    return Definition(
        function.name, tuple(tensors), (), tuple(others), (), "", "", False, False, {}, {}, names
    )
