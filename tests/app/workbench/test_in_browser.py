import numpy as np

import npuscope
from app_driver import on_track, settle
from menus import choose_page
from npuscope.recipes.launchfile.examples import example_files

FRAME = "document.querySelector('.st-key-editor iframe')?.contentDocument"
ACE = f"{FRAME}?.querySelector('.ace_editor')?.env?.editor"


def ace(page, call):
    page.wait_for_function(f"!!{ACE}")
    return page.evaluate(f"{ACE}.{call}")


def type_over(page, old, new):
    assert ace(page, f"find({old!r}) != null")
    ace(page, "focus()")
    address = page.url
    page.keyboard.type(new, delay=30)
    page.wait_for_function("(address) => location.href !== address", arg=address)
    settle(page)


def headline(page):
    return page.locator("h2").inner_text()


def choose(page, menu, item):
    page.get_by_role("button", name=menu).click()
    page.get_by_text(item, exact=True).click()
    settle(page)


def test_edits_are_marked_and_survive_an_error_a_change_of_page_and_a_reload(browse):
    page = browse("workbench")
    type_over(page, "asc.exp", "asc.expo")
    assert headline(page) == "Not run: see line 56 of kernel.py"
    page.wait_for_function(f"{ACE}.session.getAnnotations()[0]?.row === 55")
    page.reload()
    settle(page)
    page.get_by_role("button", name="kernel.py:56").click()
    page.wait_for_function(f"{ACE}?.getCursorPosition().row === 55")

    type_over(page, "asc.expo", "asc.abs")
    assert headline(page) == "The output differs from the reference"
    page.wait_for_function(f"{ACE}.session.getAnnotations().length === 0")
    choose_page(page, "timeline")
    settle(page)
    page.get_by_text("asc.abs(y_ub, y_ub, count)").first.wait_for()
    choose_page(page, "workbench")
    settle(page)
    assert "asc.abs(" in ace(page, "getValue()")

    choose(page, "Start from", "Example: row softmax")
    assert "def row_softmax" in ace(page, "getValue()")
    choose(page, "Start from", "Back to your earlier edits")
    assert "asc.abs(" in ace(page, "getValue()")


def test_saving_opening_and_comparing(browse, tmp_path):
    def download(label):
        with page.expect_download() as event:
            page.get_by_role("button", name=label).click()
        event.value.save_as(path := tmp_path / event.value.suggested_filename)
        return path

    page = browse("workbench", op="workbench", start="strided_copy")
    output = np.load(download(".npy"))
    page.get_by_role("button", name="Save").click()
    saved = download("All in one launch file")
    page.keyboard.press("Escape")
    run = npuscope.open_launch(saved).run()
    assert run.verified
    assert (run.outputs["y"] == output).all()

    output[3, 5] += 1
    np.save(tmp_path / "golden.npy", output)
    page.locator(".st-key-expected-y input[type=file]").set_input_files(tmp_path / "golden.npy")
    page.get_by_text("differs from golden.npy in 1 of 1,048,576 elements, first at [3, 5]").wait_for()

    # The user's own reference runs, and still does after a reload.
    folder = example_files()["row_softmax"].parent
    (tmp_path / "reference.py").write_text("def reference(x):\n    return x\n")
    page.get_by_test_id("stPopoverButton").filter(has_text="Open").click()
    uploads = [folder / "launch.toml", folder / "kernel.py", tmp_path / "reference.py"]
    page.locator(".st-key-opener input[type=file]").set_input_files(uploads)
    page.get_by_text("The output differs from the reference").wait_for()
    settle(page)
    page.reload()
    settle(page)
    assert headline(page) == "The output differs from the reference"

    page.get_by_test_id("stPopoverButton").filter(has_text="Open").click()
    page.get_by_label("Or its path on this computer").fill(str(saved))
    page.keyboard.press("Enter")
    page.get_by_text("matches the reference bit for bit").wait_for()


def test_the_timeline_is_beside_the_editor_and_leads_it_to_a_line(browse):
    page = browse("workbench", op="workbench", start="add")
    editor, lanes = (page.locator(x).bounding_box() for x in (".st-key-editor", "[data-track=core] canvas"))
    assert editor["x"] + editor["width"] <= lanes["x"] and lanes["y"] + lanes["height"] < 900
    run = npuscope.profile("add", startup="loop")
    for file in ("add.py", "launch.toml"):
        page.get_by_role("radio", name=file).click()
        settle(page)
        ace(page, "gotoLine(1)")
        # The third of four lanes is MTE2's, which is busy in the middle of this run.
        page.mouse.click(*on_track(page, "core", 0.6, 0.66))
        page.wait_for_function(f"{ACE}?.getCursorPosition().row > 0")
        line = ace(page, "getCursorPosition().row") + 1
        assert line in [line for _, line in run.verdict.lines]
        assert ace(page, "getFirstVisibleRow()") <= line - 1 <= ace(page, "getLastVisibleRow()")
        page.keyboard.press("Escape")


def test_save_has_the_last_key(browse):
    page = browse("workbench", op="workbench", start="add")
    ace(page, "focus()")
    # Without this the editor would send its text by itself, a moment after the last key.
    page.evaluate(f"void Object.assign({FRAME}.defaultView, {{ setTimeout: () => 0 }})")
    page.keyboard.type("# last\n")
    page.get_by_role("button", name="Save").click()
    with page.expect_download() as event:
        page.locator(".st-key-save-code button").click()
    assert "# last\n" in event.value.path().read_text("utf-8")
