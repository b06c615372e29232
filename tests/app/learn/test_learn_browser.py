"""The diagram, and the way from a lesson to the full pages, in a browser."""

from playwright.sync_api import expect

from app_driver import settle


def test_the_diagram_plays_and_scrubs_and_the_run_opens_elsewhere(browse):
    page = browse("learn")
    diagram = page.locator(".diagram")
    button, slider, clock = (diagram.locator(f".player {tag}") for tag in ("button", "input", "b"))
    expect(clock).not_to_have_text(clock.inner_text())

    # A fifth of the way through, the first tile of x is being loaded.
    slider.fill("200")
    expect(button).to_have_text("Play")
    expect(diagram.locator(".line.on")).to_contain_text("asc.data_copy(x_ub")
    expect(diagram.locator(".pipe.busy", has_text="MTE2")).to_contain_text("tile 0")
    expect(diagram.locator(".lanes")).to_be_hidden()

    page.get_by_role("button", name="Vector", exact=True).click()
    expect(diagram.locator(".lanes")).to_be_visible(timeout=30_000)
    expect(page.locator(".st-key-guess-wrong-vector button")).to_have_css("border-color", "rgb(224, 89, 42)")
    page.get_by_text("中文", exact=True).click()
    expect(button).to_have_text("播放", timeout=30_000)
    expect(slider).to_have_value("200")

    page.locator(".st-key-chip-open-timeline button").click()
    page.get_by_text("预测耗时", exact=True).wait_for()
    settle(page)
    expect(page.get_by_test_id("stMetricValue").last).to_have_text("验证通过")
    assert "op=workbench" in page.url
