"""What each call of the language becomes. Importing a module here registers its calls."""

# ruff: noqa: F401
from npuscope.frontends.python.lowering import copies, cube, fixpipe, pools, queues, registers, special
from npuscope.frontends.python.lowering.arrays import load_element, store_element, table_of
from npuscope.frontends.python.lowering.calls import issue, vector_function
from npuscope.frontends.python.lowering.dispatch import Handover, is_built_in, lower
from npuscope.frontends.python.lowering.l0_flags import give_back_l0_flags
from npuscope.frontends.python.lowering.python_calls import PYTHON_BUILT_INS, items_of
from npuscope.frontends.python.lowering.registers import VECTOR_SCOPE
from npuscope.frontends.python.lowering.scalars import NUMBER_METHODS
from npuscope.frontends.python.lowering.signatures import checked_field
from npuscope.frontends.python.lowering.tensors import advance, dtype_of
