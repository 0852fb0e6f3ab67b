"""What a spreadsheet makes of the CSV."""

import re

from hypothesis import given
from hypothesis import strategies as st

from edge.outputs.csv_tables import csv_text


@given(st.text('=+-@,;"\t\r\n a1', max_size=12), st.booleans())
def test_no_text_becomes_a_formula_whichever_separator_is_expected(text, decimal_comma):
    cells = re.split(r"[,;\t\r\n]", csv_text([["point", text]], decimal_comma))
    assert not any(cell.lstrip('" ').startswith(tuple("=+-@")) for cell in cells)


def test_numbers_stay_numbers():
    assert csv_text([[-1.5, 86_400, None]]) == "-1.5,86400,\r\n"
    assert csv_text([[-1.5, 86_400, None]], decimal_comma=True) == "-1,5;86400;\r\n"
