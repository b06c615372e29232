"""Random kernels that are bound by their scalar code, each spelt in many ways and in both languages."""

import random
import textwrap

VARIABLES = ("a", "b", "c", "n")
NAMES = ("count", "Count", "rowLen", "Tile", "idx_t", "scale", "HALF", "T", "Offset", "real", "Float")


def program(seed):
    """Statements are tuples, as are expressions but for variables and numbers."""
    rng = random.Random(seed)

    def expression(known, depth):
        if not depth:
            return rng.choice([*known, *known, rng.randrange(1, 9)])
        operator = rng.choice("++-**&^|/")
        if operator == "/":
            return (
                "/",
                ("&", ("+", rng.choice(known), expression(known, depth - 1)), 1023),
                rng.randrange(2, 9),
            )
        return operator, expression(known, depth - 1), expression(known, rng.randrange(depth))

    def statement(known, depth):
        kind = rng.choice(["set", "set", "read", "write", "vector", *["if", "for"] * depth])
        value, target = expression(known, rng.randrange(1, 4)), rng.choice(VARIABLES[:3])
        if kind == "for":
            return kind, f"i{depth}", ("+", ("&", "n", 3), 2), block([*known, f"i{depth}"], depth - 1)
        if kind == "if":
            return kind, "", ("&", ("+", "i", value), 3), block(known, depth - 1)
        return kind, target, ("+", target, value) if kind == "set" else ("&", ("+", "i", value), 31), []

    def block(known, depth):
        return [statement(known, depth) for _ in range(rng.randrange(2, 5))]

    return [("for", "i", "n", block([*VARIABLES, "i"], 2)), *(("write", each, 0, []) for each in "abc")]


class Spelling:
    """That of the seed 0 is the plainest. Any other renames, reformats, and moves code into functions."""

    def __init__(self, seed, is_python):
        self.rng, self.seed, self.is_python = random.Random(seed), seed, is_python
        self.names = dict(zip([*VARIABLES, "i", "i1", "i2"], self.rng.sample(NAMES, 7), strict=True))
        self.functions = []

    def sometimes(self, share):
        return self.seed and self.rng.random() < share

    def name(self, variable):
        return self.names[variable] if self.seed else variable

    def listed(self, variables, kind=""):
        return ", ".join(kind + self.name(each) for each in variables)

    def function(self, result, parameters, body):
        name = f"{self.rng.choice(NAMES)}_{self.seed}_{len(self.functions)}"
        if self.is_python:
            self.functions.append(f"@asc.jit\ndef {name}({parameters}):\n{textwrap.indent(body, '    ')}\n")
        else:
            self.functions.append(f"__aicore__ inline {result} {name}({parameters}) {{ {body} }}")
        return name

    def expression(self, node, known):
        if not isinstance(node, tuple):
            return self.name(node) if isinstance(node, str) else str(node)
        operator, left, right = node
        space = "\n        " if self.sometimes(0.1) else " "
        operator = "//" if self.is_python and operator == "/" else operator
        text = f"({self.expression(left, known)}{space}{operator} {self.expression(right, known)})"
        if not self.sometimes(0.2):
            return text
        parameters = self.listed(known, "" if self.is_python else "int ")
        return f"{self.function('int', parameters, f'return {text};')}({self.listed(known)})"

    def statement(self, node, known):
        kind, variable, value, inner = node
        own, value = variable and self.name(variable), self.expression(value, known)
        body = self.block(inner, [*known, variable] if kind == "for" else known) if inner else ""
        if self.is_python:
            body = textwrap.indent(body, "    ")
            return {
                "set": f"{own} = {value}",
                "read": f"{own} = {own} ^ ub.get_value({value})",
                "write": f"ub.set_value({value}, {own})",
                "vector": f"asc.duplicate(ub[32], {own}, {value} + 1)",
                "if": f"if {value} != 0:\n{body}",
                "for": f"for {own} in range({value}):\n{body}",
            }[kind]
        return {
            "set": f"{own} = {value};",
            "read": f"{own} = {own} ^ ub.GetValue({value});",
            "write": f"ub.SetValue({value}, {own});",
            "vector": f"Duplicate(ub[32], {own}, {value} + 1);",
            "if": f"if ({value} != 0) {{ {body} }}",
            "for": f"for (int {own} = 0; {own} < {value}; ++{own}) {{ {body} }}",
        }[kind]

    def block(self, statements, known):
        lines = []
        for node in statements:
            text = self.statement(node, known)
            if self.sometimes(0.3) and self.is_python:
                changed, given = self.listed("abc"), f"ub, {self.listed(known)}"
                name = self.function("", given, f"{text}\nreturn {changed}")
                text = f"{changed} = {name}({given})"
            elif self.sometimes(0.3) and not self.is_python:
                name = self.function("void", f"LocalTensor<int> ub, {self.listed(known, 'int& ')}", text)
                text = f"{name}(ub, {self.listed(known)});"
            lines.append(text)
        return ("\n" if self.is_python or not self.sometimes(0.5) else " ").join(lines)


def python_kernel(statements, seed):
    spelling = Spelling(seed, is_python=True)
    body = "ub = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, 64)\nasc.duplicate(ub, 3, 64)\n"
    body += spelling.block(statements, list(VARIABLES))
    parameters = ", ".join(f"{spelling.name(each)}: int" for each in VARIABLES)
    entry = f"@asc.jit\ndef k({parameters}):\n{textwrap.indent(body, '    ')}\n"
    return "\n".join(["from npuscope import asc", *spelling.functions, entry])


def cpp_kernel(statements, seeds):
    """One kernel for all the spellings, since a build takes long. Its first parameter picks one."""
    parts, calls = ['#include "kernel_operator.h"', "using namespace AscendC;"], []
    for seed in seeds:
        spelling = Spelling(seed, is_python=False)
        body = "LocalTensor<int> ub(TPosition::VECCALC, 0, 64); Duplicate(ub, 3, 64);\n"
        name = spelling.function(
            "void", spelling.listed(VARIABLES, "int "), body + spelling.block(statements, list(VARIABLES))
        )
        parts += spelling.functions
        calls.append(f"if (spelling == {seed}) {name}(a, b, c, n);")
    return "\n".join([*parts, "__global__ void k(int spelling, int a, int b, int c, int n) {", *calls, "}"])
