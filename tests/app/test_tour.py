"""A visitor walks through every page with every operator, in Chromium."""

from urllib.parse import parse_qs, urlsplit

import pytest

from app_driver import settle
from menus import choose_page, in_menus
from representative import REPRESENTATIVE

_OVERFLOWS = """() => {
    const main = document.querySelector('[data-testid=stMain]');
    return main.scrollWidth > main.clientWidth;
}"""


@pytest.mark.parametrize("operator", [*REPRESENTATIVE, "workbench"])
def test_every_page_draws_with_an_operator(browse, operator):
    page = browse(op=operator, size=(1920, 1080), dark=len(operator) % 2)
    # The workbench goes last, since it makes its own kernel the one that every page shows.
    for name in sorted(in_menus(), key=lambda name: name == "workbench"):
        choose_page(page, name)
        main = page.get_by_test_id("stMain")
        assert main.get_by_test_id("stAlertContentError").all_inner_texts() == [], name
        assert "Ignored in this link" not in main.inner_text(), name
        assert not page.evaluate(_OVERFLOWS), name
        if name != "workbench":
            assert parse_qs(urlsplit(page.url).query)["op"] == [operator], name


def test_the_first_screen_shows_a_result_and_leads_to_the_lessons(browse):
    page = browse(size=(1280, 720))
    assert "-bound: " in page.locator("h2").first.inner_text()
    page.get_by_role("button", name="Take the tour").click()
    page.wait_for_url("**/learn*")
    settle(page)
