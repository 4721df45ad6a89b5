import pytest
from tocsin.pipelines.reading.spreadsheet import safe_cell


@pytest.mark.parametrize("text", ["=1+1", "+1 555", "-2+3", "@user hi", " \n=1", "\tx", "＝1"])
def test_formulas_become_text(text):
    assert safe_cell(text) == "'" + text


def test_other_values_stay_as_they_are():
    values = ["a=b", "-1.5", -1e-07, None, ""]
    assert list(map(safe_cell, values)) == ["a=b", "-1.5", "-1e-07", "", ""]
