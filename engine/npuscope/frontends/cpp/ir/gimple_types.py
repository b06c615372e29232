"""The types of g++'s dump. It defines no typedef or field, so their use must tell what they are.

A struct gets a layout of our own, from the fields that are used. That serves, as the code is never run.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field

_WORD = 8
_LEAST_ELEMENTS = 8
"""For an array whose length the dump does not give."""
_QUALIFIERS = re.compile(r"\b(?:const|volatile|restrict|static|register|extern)\b|\{ref-all\}")
_HANDLE = re.compile(r"struct (LocalTensor|GlobalTensor|TBuf|TQueBind)D")
"""Each has a first field of its own, for the word by which stubs know it."""
_BITS = {"char": 8, "short": 16, "long": 64, "__int128": 128}
_INTEGER_WORDS = {*_BITS, "int", "signed", "unsigned"}
_SIZED = re.compile(r"(?:__)?(u?)int(\d+)_t|<unnamed-(un)?signed:(\d+)>")


@dataclass(eq=False)
class Type:
    """Until its use says otherwise, it may be anything. Ask `known` for what has been learnt."""

    scalar: str = ""
    """In LLVM's words."""
    is_signed: bool = False
    is_struct: bool = False
    is_union: bool = False
    fields: dict[int, "Type"] = field(default_factory=dict)
    element: "Type | None" = None
    length: int = 0
    _same: "Type | None" = None
    _offsets: dict[int, int] = field(default_factory=dict)
    _size: int = 0

    @property
    def known(self) -> "Type":
        while self._same:
            self = self._same
        return self

    @property
    def is_aggregate(self) -> bool:
        return self.known.is_struct or self.known.element is not None

    @property
    def llvm(self) -> str:
        return self.known.scalar or "i64"

    def equate(self, other: "Type") -> None:
        """The dump hides casts between pointers, so two that cannot be the same are left apart."""
        kept, gone = self.known, other.known
        if gone.scalar:
            kept, gone = gone, kept
        if kept is gone or gone.scalar or (kept.scalar and gone.is_aggregate):
            return
        if (kept.is_struct and gone.element) or (kept.element and gone.is_struct):
            return
        gone._same = kept
        kept.is_struct |= gone.is_struct
        kept.is_union |= gone.is_union
        kept.fields |= gone.fields
        kept.length = max(kept.length, gone.length)
        if kept.element and gone.element:
            kept.element.equate(gone.element)
        kept.element = kept.element or gone.element

    def indexed(self, index: int) -> "Type":
        array = Type(element=Type(), length=max(index + 1, 0 if self.known.length else _LEAST_ELEMENTS))
        self.equate(array)
        return array.known.element or Type()

    def offset(self, number: int) -> int:
        self.size()
        return self.known._offsets.get(number, 0)

    def size(self) -> int:
        """Only once all is learnt."""
        own = self.known
        if not own._size:
            # A struct that a cast has put inside itself ends here.
            own._size = _WORD
            own._size = own._laid_out() or _WORD
        return own._size

    def _laid_out(self) -> int:
        if self.scalar:
            return {"ptr": _WORD, "double": 8, "float": 4}.get(self.scalar) or int(self.scalar[1:]) // 8
        if self.element:
            return self.length * self.element.size()
        end = 0
        for number, member in sorted(self.fields.items()):
            size = member.size()
            start = self._offsets[number] = 0 if self.is_union else end + -end % min(size & -size, _WORD)
            end = max(end, start + size)
        return end


POINTER, BOOL, FLOAT, DOUBLE = Type("ptr"), Type("i8"), Type("float"), Type("double", True)
_INTEGERS = {(bits, sign): Type(f"i{bits}", sign) for bits in (8, 16, 32, 64, 128) for sign in (False, True)}
LONG = _INTEGERS[64, True]
_NAMED = {"bool": BOOL, "float": FLOAT, "double": DOUBLE, "long double": DOUBLE}
_NAMED |= dict.fromkeys(("sizetype", "size_t", "uintptr_t"), _INTEGERS[64, False])
_NAMED |= dict.fromkeys(("ssizetype", "ptrdiff_t", "intptr_t"), LONG)


class Types:
    def __init__(self) -> None:
        self._by_text: dict[str, Type] = {}
        self._by_name = defaultdict[str, Type](Type)
        self._fields: dict[int, tuple[Type, Type]] = {}

    def named(self, text: str) -> Type:
        if text not in self._by_text:
            self._by_text[text] = self._read(_QUALIFIERS.sub("", text).strip())
        return self._by_text[text]

    def pointee(self, text: str) -> Type:
        bare = _QUALIFIERS.sub("", text).strip()
        return self.named(bare[:-1]) if bare.endswith(("*", "&")) and "void" not in bare else Type()

    def member(self, owner: Type, number: int) -> Type:
        """A field's number is its own in the whole dump."""
        if number not in self._fields:
            member = Type()
            self._fields[number] = Type(is_struct=True, fields={number: member}), member
        struct, member = self._fields[number]
        owner.equate(struct)
        return member

    def owner(self, number: int) -> Type:
        return self._fields[number][0]

    def _read(self, text: str) -> Type:
        if array := re.fullmatch(r"(.*?)\[(\d*)\]((?:\[\d*\])*)", text):
            return Type(element=self.named(array[1] + array[3]), length=int(array[2] or _LEAST_ELEMENTS))
        if text.endswith(("*", "&")) or "(*" in text:
            return POINTER
        name = re.sub(r"D\.\d+$", "", text)
        if name in _NAMED:
            return _NAMED[name]
        if sized := _SIZED.fullmatch(name):
            bits = min(max(8, 1 << (int(sized[2] or sized[4]) - 1).bit_length()), 128)
            return _INTEGERS[bits, not (sized[1] or sized[3])]
        if (words := name.split()) and _INTEGER_WORDS.issuperset(words):
            return _INTEGERS[
                next((_BITS[each] for each in words if each in _BITS), 32), "unsigned" not in words
            ]
        found = self._by_name[text]
        if text.startswith(("struct ", "union ")):
            fields = {0: LONG} if _HANDLE.match(text) else {}
            found.equate(Type(is_struct=True, is_union=text.startswith("union "), fields=fields))
        return found
