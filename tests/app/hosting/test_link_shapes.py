import pytest

from pages.state.link_shapes import as_linked


def shape_of(app):
    assert not app.error and not app.info
    return app.session_state["choice"].request.recipe.inputs.shape


@pytest.mark.parametrize(("text", "shape"), [("524,288", (524, 288)), ("", ())])
def test_a_released_link_opens_the_run_that_it_opened(open_page, text, shape):
    assert shape_of(open_page(op="add", shape=text)) == shape


def test_every_setting_that_holds_shapes_is_spelled_out():
    link = {"baseline.shape": "2,512", "x.shape": "1,128/64", "tune.shapes": "4,096; 8,256;", "axes": "4,600"}
    assert [*as_linked(link).values()] == ["2x512", "1x128/64", "4,096;8x256;", "4x600"]
    assert as_linked({"op": "folder", "shape": ""})["shape"] == ""


def test_a_typed_shape_that_is_refused_stays_out_of_the_link(open_page):
    app = open_page(op="add").text_input(key="setting-shape").set_value("524,288").run().run()
    assert "two ways" in app.error[0].value
    assert "shape" not in app.query_params


def test_the_workbench_refuses_it_too(open_page):
    app = open_page("workbench", op="add").text_input(key="bench-Shape-x").set_value("524,288").run()
    assert "two ways" in app.toast[0].value
    assert "draft" not in app.query_params
