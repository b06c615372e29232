"""The frame of every page, in Chromium: its menus and its language."""

from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from app_driver import settle
from menus import choose_page

AFTER = "(each) => getComputedStyle(each, '::after').content"


def marks(page):
    labels = page.locator("[data-testid=stTopNavSection] > :first-child").all()
    return {label.inner_text(): label.evaluate(AFTER) for label in labels}


def test_five_menus_fit_a_laptop_and_name_the_open_page(browse):
    page = browse("numerics", size=(1280, 720), op="add", shape=4096)
    assert list(marks(page)) == ["Profile", "Debug", "Tune", "Measure", "Learn"]
    assert [menu for menu, mark in marks(page).items() if mark != "none"] == ["Learn"]
    assert "Numerics" in marks(page)["Learn"] and page.title() == "Numerics · npuscope"
    choose_page(page, "checks")
    assert "Checks" in marks(page)["Debug"] and marks(page)["Learn"] == "none"
    assert page.url.endswith("/checks?op=add&shape=4096")

    page.set_viewport_size({"width": 390, "height": 800})
    assert "Checks" in page.get_by_test_id("stHeader").evaluate(AFTER)


def test_a_change_of_language_keeps_every_setting(browse):
    given = {"op": "add", "shape": "4096", "l2": "warm", "data": "upload", "zoom.errors": "x:-9_9"}
    page = browse("accuracy", **given)
    sidebar, upload = page.get_by_test_id("stSidebar"), page.get_by_test_id("stFileUploaderDropzone")
    for label, tag, menu, l2, limit in (
        ("中文", "zh-CN", "调试", "热", "每个文件"),
        ("EN", "en", "Debug", "warm", "per file"),
    ):
        page.locator(".st-key-setting-lang").get_by_text(label).click()
        settle(page)
        link = dict(parse_qsl(urlsplit(page.url).query))
        assert link.pop("lang", "en") == tag[:2] and link == given
        assert page.evaluate("document.documentElement.lang") == tag and menu in marks(page)
        expect(sidebar.locator(".st-key-setting-l2 input")).to_have_value(l2)
        expect(upload).to_contain_text(limit)
