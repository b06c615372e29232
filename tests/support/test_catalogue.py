"""Every message is marked and translated. What only a page can show is in tests/app/test_language.py."""

import ast
import builtins
import re
from functools import cache
from string import Formatter

import pytest

import catalogue
from paths import ROOT

UPDATE = "Run python tests/catalogue.py, and translate what it adds."
TRANSLATORS = {"tr", "trn", "trp", "term", "counted", "numbered", "listed", "sentences"}
ONLY_FOR_THE_COMMAND_LINE = (
    "engine/npuscope/cli/",
    "engine/npuscope/measured/calibration/measurements.py",
    "engine/npuscope/output/baseline/",
    "engine/npuscope/output/export/files.py",
    "engine/npuscope/output/export/msprof.py",
    "engine/npuscope/search/conformance/",
)
PROSE = re.compile(r"[A-Za-z']{2,}[,.:;]? [a-z]{2,}")
LABEL = re.compile(r"^[A-Z][a-z]{2,}\b|^\W*[A-Za-z']{2,}[,.:;]? [a-z]{2,}")
WIDGETS = re.compile(
    r"(st|tables)\.(?!html|container|columns|code|components|session_state|get_option|picking|form$)\S+"
    r"|headline|section|Figure|\w*button|\w*uploader|theme\.(title|fixed_axis|bare_axis)"
)
CONTROLS = re.compile(r"settings\.(choice|switch|number|optional_count|toggle|text)")
SHOWN_KEYWORDS = {"alt", "help", "label", "placeholder", "show_spinner"}
NAMES = {"Vector", "Scalar", "Ascend", "Parquet", "Roofline", "IsInteger"}


@cache
def messages():
    return tuple(
        {(each.id, each.context): each for each in found if each.id}
        for found in (catalogue.template(), catalogue.chinese())
    )


@cache
def modules():
    files = catalogue.files("engine/**/*.py", "pages/**/*.py")
    return {file.relative_to(ROOT).as_posix(): ast.parse(file.read_bytes()) for file in files}


def fields(text):
    return {(name, spec, how) for _, name, spec, how in Formatter().parse(text) if name is not None}


def last(forms):
    return forms if isinstance(forms, str) else forms[-1]


def dotted(node):
    return f"{dotted(node.value)}.{node.attr}" if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def called(node):
    return dotted(node.func) if isinstance(node, ast.Call) else ""


def test_every_message_has_a_translation():
    wanted, chinese = messages()
    assert [
        key for key in wanted if key not in chinese or chinese[key].fuzzy or not last(chinese[key].string)
    ] == [], UPDATE


def test_every_translation_is_used():
    wanted, chinese = messages()
    assert [key for key in chinese if key not in wanted] == [], UPDATE


def test_a_translation_has_the_fields_of_its_message():
    translated = [each for each in messages()[1].values() if last(each.string)]
    assert [each.id for each in translated if fields(last(each.id)) != fields(last(each.string))] == []


def with_other_fields(tree):
    """Calls that give fields, but not those of their message."""
    for node in ast.walk(tree):
        if (
            not isinstance(node, ast.Call)
            or (place := {"tr": 0, "trn": 1, "trp": 1}.get(getattr(node.func, "id", ""))) is None
        ):
            continue
        given = {each.arg for each in node.keywords}
        if given and None not in given and isinstance(message := node.args[place], ast.Constant):
            own = set(re.findall(r"(?<!{){(\w+)", message.value))
            if own - {"count"} != given - {"count"} or (node.func.id != "trn" and own != given):
                yield node


def too_early(node):
    """Calls that translate on import, in a default argument or under a cache: once for all visitors."""
    if isinstance(node, ast.Lambda | ast.FunctionDef):
        decorators = getattr(node, "decorator_list", [])
        is_cached = any(
            re.match(r"(functools\.|st\.)?(lru_)?cache(?!d)", ast.unparse(each)) for each in decorators
        )
        parts = [node.args, *decorators, *(node.body if is_cached else [])]
    else:
        # No cache keeps an error.
        parts = [] if isinstance(node, ast.Raise) else ast.iter_child_nodes(node)
    if called(node) in TRANSLATORS:
        yield node
    for part in parts:
        yield from too_early(part)


def literals(node):
    """Those that an expression may come to, with `{}` for what an f-string fills in."""
    match node:
        case ast.Constant(str(text)):
            yield text
        case ast.JoinedStr(parts):
            yield "".join(
                getattr(part, "value", "") if isinstance(part, ast.Constant) else "{}" for part in parts
            )
        case ast.IfExp(_, one, other) | ast.BinOp(one, _, other) | ast.BoolOp(_, [one, other]):
            yield from (*literals(one), *literals(other))
        case ast.Call(ast.Name("plain" | "sentences"), parts):
            yield from (text for part in parts for text in literals(part))


def unmarked(tree):
    """Errors of our own kinds, and labels, that are written out in English."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Raise) and (kind := called(node.exc)) and not hasattr(builtins, kind):
            if any(PROSE.search(text) for each in node.exc.args for text in literals(each)):
                yield node
        elif name := called(node):
            shown = (
                node.args if WIDGETS.fullmatch(name) else node.args[1:2] if CONTROLS.fullmatch(name) else []
            )
            shown = [*shown, *(each.value for each in node.keywords if each.arg in SHOWN_KEYWORDS)]
            if any(LABEL.search(text) and text not in NAMES for each in shown for text in literals(each)):
                yield node


@pytest.mark.parametrize("fault", [with_other_fields, too_early, unmarked])
def test_the_source_has_no_message_that_is(fault):
    found = [
        f"{file}:{node.lineno}"
        for file, tree in modules().items()
        if not file.startswith(ONLY_FOR_THE_COMMAND_LINE)
        for node in fault(tree)
    ]
    assert found == []


@pytest.mark.parametrize(
    ("fault", "source"),
    [
        (with_other_fields, "tr('{count} tiles', number=3)"),
        (too_early, "TITLE = tr('Tiles')"),
        (too_early, "def show(title=tr('Tiles')): ..."),
        (too_early, "@st.cache_data(ttl=5)\ndef title(): return counted(3, 'tile')"),
        (unmarked, "raise InputError(f'{name} has no tiles.')"),
        (unmarked, "section(tr('Tiles') if tiled else 'Whole')"),
        (unmarked, "settings.toggle('hex', 'Hex')"),
        (unmarked, "chart(figure, 'tiles', alt='Tiles by core')"),
    ],
)
def test_each_fault_is_found(fault, source):
    assert list(fault(ast.parse(source)))


def test_messages_are_found_wherever_they_stand():
    source = "f\"<b>{trp('noun', 'Run')}</b>\"; counted(count, 'tile'); tr(title)"
    assert set(catalogue.in_source(source)) == {
        ("Run", "noun"),
        (("{count:,} tile", "{count:,} tiles"), None),
    }
    assert list(catalogue.in_cpp('trap(NPUSCOPE_TR("{call} takes " "no mask.", name));')) == [
        "{call} takes no mask."
    ]
    files = {file.relative_to(ROOT).as_posix() for *_, file in catalogue.in_data()}
    assert {
        "examples/row_softmax/launch.toml",
        "profiles/910b1.toml",
        "profiles/measurements/kernels.csv",
    } <= files


@pytest.mark.parametrize("page", ["README", "docs/getting-started"])
def test_a_translated_page_has_the_commands_and_links_of_its_original(page):
    english, chinese = ((ROOT / f"{page}{ending}").read_text("utf-8") for ending in (".md", ".zh.md"))

    def parts(text):
        blocks = re.findall(r"^```.*?^```", re.sub(r" +# .*", "", text), re.DOTALL | re.MULTILINE)
        return blocks, {
            link.replace(".zh.md", ".md").partition("#")[0] for link in re.findall(r"\]\((.*?)\)", text)
        }

    assert parts(chinese) == parts(english)
