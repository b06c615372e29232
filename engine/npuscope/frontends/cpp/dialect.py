"""What the device's compiler takes and the host's may not, put in other words. No token moves."""

from npuscope.frontends.cpp.outline import Declaration, Outline


def in_plain_words(outline: Outline) -> Outline:
    tokens, classes = outline.unit.tokens, dict[str, str]()
    for each in outline.declarations:
        if each.bracket and classes:
            _name_the_class(tokens, each.first, each.bracket, classes)
        elif tokens[each.first] == "template":
            classes |= _alias(outline, each)
    if "ext_vector_type" in tokens:
        for at in (at for at, token in enumerate(tokens) if token == "ext_vector_type"):
            _size_the_vector(outline, at)
    return outline


def _alias(outline: Outline, declaration: Declaration) -> dict[str, str]:
    """`template <typename A, int n> using Short = Long<A, n>;` gives Long for Short."""
    unit, first, end = outline.unit, declaration.first, declaration.end
    if unit.tokens[end - 2] != ">" or "using" not in unit.tokens[first:end]:
        return {}
    at = unit.tokens.index("using", first)
    if unit.tokens[at + 2 : at + 5 : 2] != ["=", "<"]:
        return {}
    parameters = (unit.text(x.start, x.stop) for x in unit.split(first + 2, at - 1, angles=True))
    names = [each.partition(" = ")[0].rpartition(" ")[2] for each in parameters]
    return (
        {unit.tokens[at + 1]: unit.tokens[at + 3]} if unit.text(at + 5, end - 2) == " , ".join(names) else {}
    )


def _name_the_class(tokens: list[str], first: int, bracket: int, classes: dict[str, str]) -> None:
    """g++ lets no member be defined through an alias of its class."""
    if "::" in tokens[bracket - 3 : bracket]:
        tokens[first:bracket] = [classes.get(token, token) for token in tokens[first:bracket]]


def _size_the_vector(outline: Outline, at: int) -> None:
    """In `typedef int four __attribute__((ext_vector_type(4)));`. g++ would take that for one int."""
    unit, tokens = outline.unit, outline.unit.tokens
    first = at
    while first and tokens[first] not in ("typedef", "=", ";"):
        first -= 1
    attribute = tokens.index("__attribute__", first)
    element = unit.text(first + 1, attribute - (tokens[first] == "typedef"))
    length, closing = unit.text(at + 1, unit.partner[at + 1] + 1), unit.partner[at + 1]
    # Three elements take the room of four.
    tokens[at : closing + 1] = ["vector_size", "(", *[""] * (closing - at - 2), ")"]
    tokens[at + 2] = f"sizeof({element}) * ({length} + ({length} == 3))"
