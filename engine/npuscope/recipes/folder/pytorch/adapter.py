"""Writes the C++ that calls a PyTorch operator's function, as if that were the operator's tiling."""

import re
from pathlib import Path

from npuscope.frontends.cpp import toolchain
from npuscope.recipes.folder.files import Files, code_of
from npuscope.recipes.folder.functions import Function, functions_in
from npuscope.recipes.folder.pytorch.functions import launchers

_GETTERS = {
    "tensor": "*npuscope_host::given_tensor({})",
    "tensor?": "npuscope_host::given_tensor({})",
    "int": "*context->GetAttrs()->GetInt({})",
    "float": "*context->GetAttrs()->GetFloat({})",
    "bool": "*context->GetAttrs()->GetBool({})",
    "string": "std::string(context->GetAttrs()->GetStr({}))",
    "int[]": "npuscope_host::given_list({})",
}


def adapter_source(files: Files, function: Function) -> Path:
    is_own = function.file.is_relative_to(files.root)
    code = f'#include "{function.file}"' if is_own else _extracted(files, function)
    lines, counts = [], {True: 0, False: 0}
    for number, (kind, _) in enumerate(function.parameters):
        is_tensor = "tensor" in str(kind)
        lines.append(f"auto given{number} = {_GETTERS[str(kind)].format(counts[is_tensor])};")
        counts[is_tensor] += 1
    arguments = ", ".join(f"given{number}" for number in range(len(lines)))
    text = f"""#include <npuscope_torch.h>
{code}
IMPL_OP_OPTILING({function.name}).Tiling([](gert::TilingContext* context) {{
    {" ".join(lines)}
    try {{
        {"::".join(["", *function.namespace, function.name])}({arguments});
    }} catch (c10::Refused) {{
        return ge::GRAPH_FAILED;
    }}
    return ge::GRAPH_SUCCESS;
}});
"""

    def make(path: Path) -> None:
        path.write_text(text, "utf-8", "surrogateescape")

    return toolchain.cached(text, ".cpp", make)


def _extracted(files: Files, function: Function) -> str:
    """A file of bindings needs all of PyTorch, so only this function and what it calls are taken from it."""
    candidates = [*launchers(files), *(x for x in functions_in(function.file) if x.line < function.line)]
    needed = [function]
    for each in reversed(candidates):
        needed[:0] = [each] if any(caller.names(each) for caller in needed) else []
    headers = (
        each.file.parent / name
        for each in needed
        if each.file != function.file
        for name in re.findall(r'#\s*include\s*"(.+)"', code_of(each.file))
    )
    plain = [x for x in dict.fromkeys(headers) if x.is_file() and "__aicore__" not in code_of(x)]
    return "\n".join([*(f'#include "{header}"' for header in plain), *map(_on_the_host, needed)])


def _on_the_host(function: Function) -> str:
    text = re.sub(
        r"(\w+)\s*<<<(.*?)>>>", r'npuscope_host::configured("\1", \2)', function.text, flags=re.DOTALL
    )
    text = f'\n#line {function.line} "{function.file}"\n{text}\n'
    return f"namespace {'::'.join(function.namespace)} {{{text}}}" if function.namespace else text
