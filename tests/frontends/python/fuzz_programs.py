"""Seeded generators of kernel source."""

import ast
import dataclasses
import inspect
import typing
from collections.abc import Sequence
from enum import Enum
from pathlib import Path

import npuscope
from npuscope import asc
from npuscope.frontends.python.lowering.signatures import forms_of
from npuscope.language.intrinsic import Instruction

VARIABLES = ("a", "b", "c", "box.value")


class ScalarProgram:
    """Integer code that means the same to Python as to the compiler: nothing negative is ever divided."""

    def __init__(self, rng):
        self.rng = rng
        self.helpers = 0

    def text(self):
        lines = ["class Box:", "    def __init__(self, value):", "        self.value = value"]
        for self.helpers in range(3):
            name = f"helper{self.helpers}" if self.helpers < 2 else "main"
            lines += [f"def {name}(a, b, box, cells):", "    c = 5", *self.block(1, False, [])]
            lines.append("    return (a + 3 * b + 5 * c) & 0xFFFF")
        return "\n".join(lines) + "\n"

    def block(self, depth, in_loop, counters):
        statements = [self.statement(depth, in_loop, counters) for _ in range(self.rng.randint(1, 4))]
        return [line for statement in statements for line in statement]

    def statement(self, depth, in_loop, counters):
        rng, pad = self.rng, "    " * depth
        value, other = self.number(2, counters), self.number(1, counters)
        test, counter = self.condition(2, counters), f"i{depth}"
        kinds = [
            "assign",
            "assign",
            "swap",
            "store",
            "return",
            *["leave"] * in_loop,
            *["call"] * self.helpers,
        ]
        match rng.choice(kinds + ["if", "if", "for", "for", "static", "while"] * (depth < 4)):
            case "assign":
                return [f"{pad}{rng.choice(VARIABLES)} = {value}"]
            case "swap":
                first, second = rng.sample(VARIABLES, 2)
                return [f"{pad}{first}, {second} = {second}, {rng.choice([first, value])}"]
            case "store":
                return [f"{pad}cells[{value} % 4] ^= {other}"]
            case "return":
                return [f"{pad}if {test} and {value} % 4 == 0:", f"{pad}    return {other}"]
            case "leave":
                return [f"{pad}if {test}:", f"{pad}    {rng.choice(['break', 'continue'])}"]
            case "call":
                call = f"helper{rng.randrange(self.helpers)}({value}, {other}, box, cells)"
                return [f"{pad}{rng.choice(VARIABLES)} = {call}"]
            case "if":
                branches = [self.block(depth + 1, in_loop, counters) for _ in range(2)]
                return [f"{pad}if {test}:", *branches[0], *rng.choice([[], [f"{pad}else:", *branches[1]]])]
            case "while":
                head = [f"{counter} = 0", f"while {counter} < 3 and {test}:", f"    {counter} += 1"]
            case "static":
                head = [f"for {counter} in (1, {value}):"]
            case _:
                bounds = rng.choice([f"{value} % 4", "3", f"{value} % 7, 0, -2", f"1, 6, {value} % 3 + 2"])
                head = [f"for {counter} in range({bounds}):"]
        return [pad + line for line in head] + self.block(depth + 1, True, [*counters, counter])

    def number(self, depth, counters):
        rng = self.rng
        if depth == 0 or rng.random() < 0.3:
            return rng.choice([*VARIABLES, *counters, str(rng.choice([0, 1, 2, 7, 255]))])
        x, y = self.number(depth - 1, counters), self.number(depth - 1, counters)
        test = self.condition(depth - 1, counters)
        return rng.choice(
            [
                *(f"(({x} {op} {y}) & 0xFFFF)" for op in "+-*&|^"),
                *(f"({x} {op} ({y} % 9 + 1))" for op in ("//", "%", ">>")),
                *(f"{function}({x}, {y})" for function in ("min", "max")),
                *(f"({x} if {test} else {y})", f"(4 if bool({x} or {y}) else 1)", f"abs({x} - {y})"),
                *(f"cells[{x} % 4]", f"({x}, {y}, 9)[{y} % 3]", f"int({test})", f"(~{x} & 0xFF)"),
            ]
        )

    def condition(self, depth, counters):
        rng = self.rng
        if depth and rng.random() < 0.3:
            x, y = self.condition(depth - 1, counters), self.condition(depth - 1, counters)
            return rng.choice([f"({x} and {y})", f"({x} or {y})", f"(not {x})"])
        x, y = self.number(min(depth, 1), counters), self.number(0, counters)
        return rng.choice([f"({x} {op} {y})" for op in ("<", "<=", ">", ">=", "==", "!=", "< 99 <")])


_DTYPES = ("half", "half", "half", "float32", "float32", "int16", "int32", "uint16", "uint32", "bfloat16")
_RARE_DTYPES = ("int8", "uint8", "int64", "uint64", "int4", "int1", "float64")
_TAME = (0, 1, 1, 1, 2, 4, 8, 8, 8, 16, 32, 64, 128)
_WILD = (-1, -32, 3, 31, 255, 256, 4095, 4096, 49152, 65535, 98304 - 16, 196608, 262144 - 32)
_HUGE = (2**31 - 1, 2**31, 2**32 - 1, 2**40, 2**62, 2**63 - 1, -(2**63), 2**64 - 1)
_FLOATS = ("0.5", "-0.0", "1e38", "1e-42", "float('nan')", "float('-inf')")
_SETUP = """\
import asc
@asc.jit(auto_sync={auto_sync})
def k(x, y, zero: int):
    gx = asc.GlobalTensor()
    gx.set_global_buffer(x)
    gy = asc.GlobalTensor()
    gy.set_global_buffer(y)
    pipe = asc.TPipe()
    queue = asc.TQue(asc.TPosition.VECIN, 2)
    buffer = asc.TBuf()
    pipe.init_buffer(queue, 2, 4096)
    pipe.init_buffer(buffer, 65536)
    ub = buffer.get(x.dtype)
    held = queue.alloc_tensor(x.dtype)
    asc.data_copy(ub, gx, 4096)
"""


def _callables(owner, prefix):
    members = {name: getattr(owner, name) for name in dir(owner) if name[0] != "_" and name != "jit"}
    return {
        prefix + name: x for name, x in members.items() if isinstance(x, Instruction) or inspect.isfunction(x)
    }


_CALLS = _callables(asc, "asc.") | _callables(asc.TQue, "queue.") | _callables(asc.TPipe, "pipe.")
_CALLS |= _callables(asc.LocalTensor, "ub.") | _callables(asc.GlobalTensor, "gy.")
_REGISTER_CALLS = _callables(asc.reg, "asc.reg.")
_CALLS = {name: call for name, call in _CALLS.items() if "shape_info" not in name}
del _REGISTER_CALLS["asc.reg.instruction"], _REGISTER_CALLS["asc.reg.kernel_only"]


class CallProgram:
    """Well-typed calls, drawn from the language's own signatures, with operands that are often absurd."""

    def __init__(self, rng):
        self.rng = rng
        self.wildness = rng.choice([0.02, 0.1, 0.3])
        self.dtype = "half"

    def text(self, with_registers):
        rng, lines = self.rng, []
        for _ in range(rng.randint(1, 5)):
            if with_registers and rng.random() < 0.5:
                lines += ["with asc.reg.vector_function():", "    u = asc.reg.UnalignReg()"]
                lines += [f"    r{n} = asc.reg.RegTensor(asc.half)" for n in range(2)]
                lines += ["    m0 = asc.reg.create_mask(asc.int8)", "    m1 = asc.reg.MaskReg()"]
                lines += [f"    {self.call(_REGISTER_CALLS)}" for _ in range(rng.randint(1, 4))]
            else:
                lines.append(rng.choice(["", "", "", "for i in range(3): "]) + self.call(_CALLS))
        lines.append("asc.data_copy(gy, ub, 4096)")
        return _SETUP.format(auto_sync=rng.random() < 0.5) + "".join(f"    {line}\n" for line in lines)

    def call(self, calls):
        name = self.rng.choice([*calls, *[x for x in calls if "copy" in x] * 4])
        self.dtype = self.any_dtype()
        return f"{name}({self.arguments(getattr(calls[name], 'signature', calls[name]))})"

    def arguments(self, declaration):
        signature, hints = self.rng.choice(forms_of(declaration))
        return ", ".join(
            ("" if each.kind is each.POSITIONAL_ONLY else f"{name}=") + self.value(hints[name], name)
            for name, each in signature.parameters.items()
            if name != "self" and (each.default is each.empty or self.rng.random() < 0.8)
        )

    def any_dtype(self):
        return self.rng.choice(_RARE_DTYPES if self.rng.random() < 0.2 else _DTYPES)

    def integer(self):
        wild = self.rng.random() < self.wildness
        number = self.rng.choice(self.rng.choice([_WILD, _HUGE]) if wild else _TAME)
        return f"zero + {number}" if self.rng.random() < 0.3 else str(number)

    def value(self, hint, name=""):
        rng = self.rng
        if typing.get_origin(hint) is Sequence:
            item = typing.get_args(hint)[0]
            return f"[{', '.join(self.value(item) for _ in range(2 if item is int else 16))}]"
        if typing.get_args(hint):
            return self.value(rng.choice(typing.get_args(hint)), name)
        if dataclasses.is_dataclass(hint):
            return f"asc.{hint.__name__}({self.arguments(hint)})"
        if issubclass(hint, Enum):
            owner, title = next((m, n) for m in (asc, asc.reg) for n, x in vars(m).items() if x is hint)
            return f"{owner.__name__.removeprefix('npuscope.')}.{title}.{rng.choice(list(hint)).name}"
        if hint is asc.BaseTensor:
            hint = rng.choice([asc.LocalTensor, asc.LocalTensor, asc.GlobalTensor])
        dtype = f"asc.{self.any_dtype() if rng.random() < 0.02 or name == 'src_offset' else self.dtype}"
        start = self.integer() if rng.random() < self.wildness else rng.choice([0, 0, 128, 1024, 4096])
        view = f".reinterpret_cast({dtype})[{start}:]"
        return {
            int: self.integer(),
            bool: rng.choice(["True", "False", "zero"]),
            float: self.integer() if "int" in self.dtype else rng.choice([*_FLOATS, self.integer()]),
            asc.DataType: dtype,
            asc.LocalTensor: "held" if name == "tensor" and rng.random() < 0.8 else f"ub{view}",
            asc.GlobalTensor: rng.choice(["gx", "gy"]) + view,
            asc.GlobalAddress: f"y + {self.integer()}",
            asc.TQueBind: "queue",
            asc.TBuf: "buffer",
            asc.reg.RegTensor: f"r{rng.randrange(2)}.reinterpret_cast({dtype})",
            asc.reg.MaskReg: f"m{rng.randrange(2)}",
            asc.reg.UnalignReg: "u",
        }.get(hint, "None")


_ODD_EXPRESSIONS = [
    *(
        "None",
        "()",
        "{}",
        "'a'",
        "1e999",
        "-1",
        "0",
        "2**64",
        "asc",
        "asc.half",
        "asc.add",
        "range(3)",
        "min",
    ),
    *("asc.GlobalTensor()", "asc.TQue()", "asc.TBuf()", "asc.array(asc.half, 2)", "asc.TPosition", "X[::2]"),
    *(
        "X.dtype",
        "X()",
        "X(X)",
        "X[X]",
        "X[X:]",
        "X[1:2, 3]",
        "-X",
        "~X",
        "not X",
        "X < X",
        "X in X",
        "X is X",
    ),
    *("(X, X)", "[*X]", "{1: X}[1]", "X * X", "X ** X", "X << X", "X / X", "X or X", "[X for q in X]"),
    *("len(X)", "int(X)", "float(X)", "round(X)", "sum(X)", "max(X)", "zip(X)", "range(X)", "super().f()"),
    *("X if asc.get_block_idx() else X", "(X, X)[asc.get_block_idx()]", "asc.number(X, asc.uint8)"),
    *("asc.bit_cast(X, asc.half)", "asc.DataType(X)", "asc.RoundMode(X)", "asc.Field(X)", "X.ceildiv(X)"),
    *(
        "asc.static_range(X)",
        "asc.ConstExpr(X)",
        "asc.StructField(X)",
        "X.__class__",
        "lambda: X",
        "f'{asc}'",
    ),
]
_ODD_STATEMENTS = [
    *("break", "continue", "return", "return X", "raise X", "assert X", "del q", "import os", "X.dtype = X"),
    *("X[X] = X", "X[X] += X", "q, r = X", "while X: S", "if X: S", "for q in X: S", "with X: S"),
    *(
        "if asc.get_block_idx(): S",
        "for q in range(asc.get_block_num()): S",
        "with asc.reg.vector_function(): S",
    ),
]


def mutant(rng):
    """A built-in kernel with a few of its expressions or statements replaced."""
    path = rng.choice(sorted(Path(npuscope.__file__).parent.glob("operators/*/kernel.py")))
    tree = ast.parse(path.read_text("utf-8"))
    nodes = list(ast.walk(tree))
    simple = [x for x in nodes if isinstance(x, ast.Assign | ast.AugAssign | ast.Expr)]
    values = [
        x for x in nodes if isinstance(x, ast.expr) and not isinstance(getattr(x, "ctx", None), ast.Store)
    ]
    values = [x for x in values if not isinstance(x, ast.Slice)]
    replacements = {}
    for _ in range(rng.randint(1, 2)):
        is_statement = rng.random() < 0.3
        victim = rng.choice(simple if is_statement else values)
        nearby = [x for x in values if 0 <= victim.lineno - x.lineno < 4] or values
        text = rng.choice(_ODD_STATEMENTS if is_statement else [*_ODD_EXPRESSIONS, *["X"] * 20])
        first, *rest = text.split("X")
        text = first + "".join(f"({ast.unparse(rng.choice(nearby))}){part}" for part in rest)
        parsed = ast.parse(text[:-1] + ast.unparse(victim) if text.endswith(": S") else text).body[0]
        replacements[victim] = parsed if is_statement else parsed.value

    class Replace(ast.NodeTransformer):
        def visit(self, node):
            return replacements.get(node) or self.generic_visit(node)

    return ast.unparse(Replace().visit(tree))
