"""Going from page to page in Chromium, as a visitor does."""

from typing import get_args
from urllib.parse import urlsplit

from app_driver import settle
from pages.state.addresses import Menu, page_named, page_names


def in_menus():
    return [name for name in page_names() if page_named(name).menu]


def choose_page(page, name):
    menu = page_named(name).menu
    page.get_by_test_id("stTopNavSection").nth(get_args(Menu).index(menu)).click()
    # By its address, since the menu that was open before may not have gone yet.
    address = f"[href$='/{name}']" + (", [href$='/']" if name == "timeline" else "")
    page.get_by_test_id("stTopNavPopover").locator(f"a:is({address})").click()
    page.wait_for_url(lambda url: (urlsplit(url).path.strip("/") or "timeline") == name)
    settle(page)
