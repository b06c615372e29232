"""The controls of a built-in operator, made from its description alone."""

import streamlit as st

from npuscope.operators import Operator
from npuscope.service import footprint
from npuscope.service.inputs import OperatorOnInputs
from npuscope.service.request import Request
from npuscope.support.translation import tr
from pages.sidebar import data
from pages.sidebar.chips import chip_controls
from pages.sidebar.knobs import knob_control
from pages.state import audience
from pages.state.choice import Choice
from pages.widgets.text import plain


def controls(operator: Operator) -> Choice:
    st.caption(plain(tr(operator.summary)))
    data_box, chip_box = st.container(), st.container()
    with chip_box:
        chip, l2, startup = chip_controls(operator.default_chip, operator)
        knobs = {knob.name: knob_control(knob) for knob in operator.knobs_on(chip)}
    # Drawn last because it may refuse, which must not take the other controls away.
    with data_box:
        inputs = data.controls(operator)
    recipe = OperatorOnInputs(
        operator=operator, inputs=inputs, chip=chip, l2=l2, startup=startup, settings=knobs
    )
    limits = audience.limits()
    peak_bytes = footprint.of_operator(operator, inputs, chip, knobs, limits)
    return Choice(Request(recipe, limits, (operator.name, inputs, repr(knobs)), peak_bytes), inputs.left_out)
