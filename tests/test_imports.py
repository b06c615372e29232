"""What .importlinter cannot say: where an import stands, and what it costs."""

import ast
import graphlib
import subprocess
import sys

import grimp

from paths import ROOT

HEAVY = {
    "babel.messages",
    "charset_normalizer",
    "loky",
    "tomlkit",
    "npuscope.cli.options.folder",  # the C++ front end
    "npuscope.formats.models",  # huggingface_hub
    "npuscope.frontends.cpp.source",  # the C++ front end
    "npuscope.frontends.python.source",  # numba
    "npuscope.launch.kernel",  # numba and pandas
    "npuscope.machine.numerics",  # numba
    "npuscope.measured.captures.comparison",  # numba
    "npuscope.output.export",  # pyarrow
    "npuscope.output.report.notebook",  # jinja2 and plotly
}
"""The libraries that start-up does without, and the modules that load them."""


def imported_in_functions(file):
    functions = (node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.FunctionDef))
    for node in (inner for function in functions for inner in ast.walk(function)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def test_an_import_is_inside_a_function_only_to_keep_a_heavy_library_out():
    files = [*(ROOT / "engine").rglob("*.py"), *(ROOT / "pages").rglob("*.py")]
    found = {(file.relative_to(ROOT), name) for file in files for name in imported_in_functions(file)}
    assert sorted(f"{file}: {name}" for file, name in found if name not in HEAVY) == []
    assert {name for _, name in found} == HEAVY


def test_no_cycle_runs_through_a_package_s_init():
    graph = grimp.build_graph("npuscope", "pages", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(graphlib.TopologicalSorter(imports).static_order()) == graph.modules


def test_declaring_a_kernel_loads_nothing_heavy():
    check = "import sys; from npuscope import asc, tileop; print(*{'numba', 'pandas'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).split() == []
