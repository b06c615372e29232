"""Runs in pyasc's own environment: turns one kernel into pyasc's IR, and prints it.

Arguments: the source file, the entry, and the JSON of its arguments.
"""

import json
import runpy
import sys
import types

import asc
import numpy as np
from asc.language.core.struct import StructField
from asc.runtime.jit import JITFunction


class Translated(Exception):
    pass


def stop_before_the_sdk(self, module, options):
    raise Translated(str(module))


def argument(given, annotation):
    if isinstance(given, list):
        return np.zeros(1, given[0])
    if not isinstance(given, dict):
        return given
    fields = annotation.struct_fields
    nested = {name: field.struct_cls for name, field in fields.items() if isinstance(field, StructField)}
    return annotation(**{name: argument(given[name], nested.get(name)) for name in fields if name in given})


path, entry, arguments = sys.argv[1:]
sys.modules["npuscope"] = types.SimpleNamespace(asc=asc)
JITFunction._run_compiler = stop_before_the_sdk
kernel = runpy.run_path(path)[entry]
given = {name: argument(x, kernel.fn.__annotations__.get(name)) for name, x in json.loads(arguments).items()}
try:
    kernel[1](**given, always_compile=True)
except Translated as module:
    print(module)
