"""Runs LLVM's -O2 on a module, so that the result does not depend on how its source was divided up.

Nothing is unrolled or vectorised: that would depend on sizes, and on the host.
"""

import re
from functools import cache

import llvmlite.binding as llvm
from llvmlite.binding.newpassmanagers import NewPassManager

_PHIS = re.compile(r"(?:^  %\S+ = phi .*\n){2,}", re.M)
_VALUE = re.compile(r"%[-\w.$]+|%\"[^\"]*\"")


def optimised(module: str) -> str:
    with llvm.create_context() as context:
        with llvm.parse_assembly(module, context) as parsed:
            parsed.verify()
            flat = _flattened(parsed)
        with llvm.parse_assembly(
            "\n}\n".join(map(_with_phis_in_order, flat.split("\n}\n"))), context
        ) as parsed:
            for function in parsed.functions:
                if not function.is_declaration:
                    builder = _builder()
                    _run(builder.getFunctionPassManager(), function, builder)
            return str(parsed)


def _flattened(module: llvm.ModuleRef) -> str:
    """All is inlined before any pass that has a threshold."""
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.add_always_inliner_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_sroa_pass()
    passes.add_instruction_namer_pass()
    _run(passes, module, _builder())
    return str(module)


def _with_phis_in_order(function: str) -> str:
    """By first use. LLVM regroups sums by their order, which told where variables were declared."""
    places = {
        name: at
        for at, name in enumerate(dict.fromkeys(_VALUE.findall(re.sub(r".* = phi .*", "", function))))
    }

    def in_order(phis: re.Match[str]) -> str:
        return "".join(
            sorted(phis[0].splitlines(True), key=lambda line: places.get(line.split()[0], len(places)))
        )

    return _PHIS.sub(in_order, function)


@cache
def _machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    return llvm.Target.from_default_triple().create_target_machine()


def _builder() -> llvm.PassBuilder:
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_unrolling = False
    return llvm.create_pass_builder(_machine(), options)


def _run(passes: NewPassManager, code: llvm.ModuleRef | llvm.ValueRef, builder: llvm.PassBuilder) -> None:
    passes.run(code, builder)
    # llvmlite's own `close` frees nothing of a pass manager.
    NewPassManager._dispose(passes)
    passes.detach()
