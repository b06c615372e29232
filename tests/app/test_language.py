import ast
import importlib
import re

import pytest

from npuscope.operators import OPERATORS
from npuscope.support.resources import app_root
from pages.state import language
from pages.state.addresses import page_names
from pages.widgets.terms import TERMS

CATALOGUE = language._CHINESE
HAN = re.compile("[\u4e00-\u9fff]")


def written_tooltips():
    """Those that stand in the pages' source as a string or a constant, whether or not a test draws them."""
    for file in (app_root() / "pages").rglob("*.py"):
        name = ".".join(file.relative_to(app_root()).with_suffix("").parts).removesuffix(".__init__")
        constants = vars(importlib.import_module(name))
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            for given in tooltip_arguments(node):
                if isinstance(given, ast.Constant | ast.Name):
                    text = given.value if isinstance(given, ast.Constant) else constants.get(given.id)
                    if isinstance(text, str):
                        yield text


def knob_tooltips():
    yield from (knob.help for operator in OPERATORS.values() for knob in operator.knobs)
    for file in [*app_root().glob("examples/**/*.toml"), *app_root().glob("pages/**/kernels/*.toml")]:
        yield from re.findall(r'help = "(.*?)"', file.read_text("utf-8"))


def tooltip_arguments(node):
    if isinstance(node, ast.Assign) and re.fullmatch(r"help|about|\w+_HELP", ast.unparse(node.targets[0])):
        return [node.value]
    if not isinstance(node, ast.Call):
        return []
    called = ast.unparse(node.func)
    place = {"tooltip": 0, "section": 1, "Figure": 2}.get(called.rpartition(".")[2])
    if called in ("tables.text", "tables.number", "tables.bar"):
        place = 1
    by_name = [keyword.value for keyword in node.keywords if keyword.arg == "help"]
    return by_name if place is None else by_name + node.args[place : place + 1]


def untranslated(tooltips):
    return sorted({each for text in tooltips for each in language.sentences(text)} - CATALOGUE.keys())


def test_every_written_tooltip_has_a_translation():
    assert untranslated([*written_tooltips(), *TERMS.values(), *knob_tooltips()]) == []


@pytest.mark.parametrize("operator", ["hans_pdf", "adjacent_difference"])
@pytest.mark.parametrize("page", page_names())
def test_a_page_shows_its_tooltips_in_chinese(open_page, monkeypatch, page, operator):
    asked, split = [], language.sentences
    with monkeypatch.context() as patch:
        patch.setattr(language, "sentences", lambda text: asked.append(text) or split(text))
        app = open_page(page, op=operator, lang="zh")
    assert untranslated(text for text in asked if not HAN.search(text)) == []
    shown = [getattr(getattr(element, "proto", None), "help", "") for element in (*app.main, *app.sidebar)]
    assert [text for text in shown if text and not HAN.search(text)] == []


def test_tooltips_are_english_by_default(open_page):
    assert open_page().metric[0].help == TERMS["time"]


def test_sentences_are_joined_as_chinese_joins_them(open_page):
    assert re.fullmatch(r"[^。]+。[^ 。][^。]+。", open_page(lang="zh").metric[0].help)
