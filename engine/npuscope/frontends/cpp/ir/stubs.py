"""What stands for a function of the API while scalar work is counted: it takes its arguments, and no more.

A tensor or a queue is one word here, which depends on what it was made from.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat

from npuscope.frontends.cpp.ir.listing import BRANCH, ENTER, WORK, Parameter, Signature
from npuscope.frontends.cpp.ir.names import Name, name_of
from npuscope.frontends.cpp.simt import operations_of_call
from npuscope.frontends.scalar_work import (
    EFFECT,
    FLOAT,
    INDEX,
    INTEGER,
    MARK,
    NONE,
    OPAQUE,
    PURE,
    Work,
    priced,
)

HANDLE = re.compile(r"AscendC::(\w*Tensor|TBuf\w*|TQue\w*|TPipe|Reg::\w+)\b")
"""The classes whose members are all calls of the API."""
OWN_BODIES = re.compile(
    r"npuscope::(enter|work|branch|converge|stored|Float16::(encode|operator float))"
    r"|npuscope_(reach|frame_ends)"
)
"""The functions for which `stub` knows a better body than their own."""
READS_NO_STATE = re.compile(
    r"get_subblock(id|dim)|(AscendC::)?((Get(Sub)?Block(Idx|Num)|GetTaskRation?)(Impl)?"
    r"|GetTPipePtr|GetUserWorkspace|GetSysWorkSpacePtr|\w+::(GetPhyAddr|operator\(\)))"
)
"""These ask the runtime for what the chip has in a register, or in the tensor."""
VECTOR_CALL = re.compile(r"(AscendC::(Simt::)?VF_CALL|asc_vf_call)")

_SUBSCRIPT = re.compile(r"AscendC::\w+::(operator\[\]|operator\(\)|GetPhyAddr|GetWithOffset)")
_ELEMENT = re.compile(r"AscendC::(Local|Global)Tensor::[GS]etValue")
"""Their index is a subscript too."""
_REGISTER = re.compile(r"AscendC::Reg::(RegTensor|UnalignReg)|npuscope::(Predicate|Register)\b")
_WORD = 8
_NUMBER = re.compile(r"((un)?signed|char|short|int|long|bool|float|double|npuscope::Float16)\b")
_FLOAT = re.compile(r"float|double|Float16")


@dataclass
class Stub:
    lines: list[str] = field(default_factory=list)
    declarations: list[str] = field(default_factory=list)

    def new(self, instruction: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {instruction}")
        return f"%v{len(self.lines) - 1}"

    def call(self, result: str, name: str, operands: list[str], attributes: str) -> str:
        self.declarations.append(f"declare {result} @{name}(...) {attributes}")
        return self.new(f"call {result} (...) @{name}({', '.join(operands)})")

    def copy(self, target: str, source: str, nbytes: int | str) -> None:
        self.lines.append(f"call void @llvm.memcpy(ptr {target}, ptr {source}, i64 {nbytes}, i1 false)")


def stub(symbol: str, signature: Signature, has_effect: bool, number: int) -> Stub:
    """`number` is the function's own. Without an effect, the call may be shared, hoisted or dropped."""
    name = name_of(symbol)
    if OWN_BODIES.fullmatch(name.path):
        return Stub(_own_body(symbol, name, signature))
    body, parameters = Stub(), signature.parameters[bool(signature.struct_result) :]
    referred = _referred(name, parameters)
    # Registers are nothing to the scalar pipe, and most of a large kernel's calls have nothing else.
    registers = [each for each, kind in referred.items() if _REGISTER.match(kind or name.path)]
    referred = {each: kind for each, kind in referred.items() if each not in registers}
    parameters = [each for each in parameters if each not in registers]
    if registers and not parameters and signature.result == "void" and not signature.struct_result:
        return Stub(["ret void"])
    written = [each for each, kind in referred.items() if _is_written(name, kind, has_effect)]
    has_effect |= not (written or signature.struct_result or signature.result != "void")
    read = parameters[1:] if name.is_constructor and not registers else parameters
    operands = [_operand(body, each, referred.get(each, ""), has_effect) for each in read]
    work = _work(name, signature, has_effect)
    if has_effect:
        if _ELEMENT.fullmatch(name.path):
            operands[1] = f"i64 {body.call('i64', f'{INDEX}.element', operands[:2], PURE)}"
        if work != NONE:
            cost = body.call(
                "i64", f"{priced(work)}.{number}", operands, "nounwind willreturn memory(argmem: read)"
            )
            operands.append(f"i64 {cost}")
        word = body.call("i64", f"{EFFECT}.{number}", operands, OPAQUE)
    else:
        prefix = INDEX if _SUBSCRIPT.fullmatch(name.path) else priced(work)
        word = body.call("i64", f"{prefix}.{number}", operands, PURE)
    for each in written:
        bits = 8 * min(each.nbytes, _WORD)
        value = word if bits == 64 else body.new(f"trunc i64 {word} to i{bits}")
        body.lines.append(f"store i{bits} {value}, ptr {each.name}")
    _return(body, signature, word)
    return body


def _referred(name: Name, parameters: Sequence[Parameter]) -> dict[Parameter, str]:
    """The C++ type of each reference. That of `this` is empty."""
    references = [each for each in parameters if each.is_reference]
    declared = [each for each in name.parameters if each.endswith("&")]
    return dict(zip(reversed(references), chain(reversed(declared), repeat("")), strict=False))


def _is_written(name: Name, kind: str, has_effect: bool) -> bool:
    if not kind:
        return name.is_constructor or not (has_effect or name.is_const or "~" in name.path)
    return not (kind.endswith(("const&", "&&")) or VECTOR_CALL.fullmatch(name.path))


def _operand(body: Stub, parameter: Parameter, kind: str, has_effect: bool) -> str:
    """What a reference refers to is copied out, since a variable whose address is passed stays in memory."""
    if not parameter.nbytes:
        return f"{parameter.type} {'nocapture ' * (parameter.type == 'ptr' and has_effect)}{parameter.name}"
    is_word = not kind or HANDLE.match(kind) or _NUMBER.match(kind)
    if has_effect and not is_word:
        copy = f"%copy{len(body.lines)}"
        body.lines.append(f"{copy} = alloca [{parameter.nbytes} x i8]")
        body.copy(copy, parameter.name, parameter.nbytes)
        return f"ptr nocapture {copy}"
    word = f"i{8 * min(parameter.nbytes, _WORD)}"
    return f"{word} {body.new(f'load {word}, ptr {parameter.name}')}"


def _work(name: Name, signature: Signature, has_effect: bool) -> Work:
    """A scalar function is one operation, as on the chip, whatever it takes us."""
    namespace, own = ["", *name.path.split("::")][-2:]
    if operations := operations_of_call(own, namespace):
        return Work(0, operations)
    if has_effect or HANDLE.match(name.path) or READS_NO_STATE.fullmatch(name.path):
        return NONE
    types = [signature.result, *(each.type for each in signature.parameters), *name.parameters]
    return FLOAT if any(map(_FLOAT.search, types)) else INTEGER


def _return(body: Stub, signature: Signature, word: str) -> None:
    """A result of any type is the word, and after it whatever that points to."""
    kind = signature.struct_result or signature.result
    if kind == "void":
        body.lines.append("ret void")
    elif kind == "ptr":
        body.lines.append(f"ret ptr {body.new(f'inttoptr i64 {word} to ptr')}")
    elif re.fullmatch(r"i(1|8|16|32)", kind):
        body.lines.append(f"ret {kind} {body.new(f'trunc i64 {word} to {kind}')}")
    else:
        end = body.new(f"getelementptr {kind}, ptr null, i32 1")
        nbytes = body.new(f"ptrtoint ptr {end} to i64")
        body.lines.insert(0, f"%whole = alloca {{ {kind}, i64 }}")
        body.copy("%whole", body.new(f"inttoptr i64 {word} to ptr"), nbytes)
        body.lines.append(f"store i64 {word}, ptr %whole")
        if signature.struct_result:
            body.copy(signature.parameters[0].name, "%whole", nbytes)
            body.lines.append("ret void")
        else:
            body.lines.append(f"ret {kind} {body.new(f'load {kind}, ptr %whole')}")


def _own_body(symbol: str, name: Name, signature: Signature) -> list[str]:
    """Markers stay, a `half` is LLVM's own, and the rest of what the build has put in goes."""
    result, last = signature.result, signature.parameters[-1].name
    half = "half" if "Float16ILi10E" in symbol else "bfloat"
    if name.path.endswith("encode"):
        return [f"%h = fptrunc double {last} to {half}", f"%v = bitcast {half} %h to i16", "ret i16 %v"]
    if name.path.endswith("float"):
        return [f"%h = load {half}, ptr {last}", f"%v = fpext {half} %h to float", "ret float %v"]
    if name.path.endswith("stored"):
        return [
            f"%v = {'bitcast' if result == 'i64' else 'trunc'} i64 {last} to {result}",
            f"ret {result} %v",
        ]
    mark = [f"call void {MARK}(i32 {last})"] if symbol in (ENTER, WORK, BRANCH) else []
    return [*mark, "ret void" if result == "void" else f"ret {result} 0"]
