from pathlib import Path

from npuscope.machine.reference import reference_page


def test_the_reference_page_matches_the_instruction_table():
    assert (Path(__file__).parents[2] / "docs" / "instructions.md").read_text("utf-8") == reference_page()
