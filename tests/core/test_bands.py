import pytest

from planhop.core.bands import band_holding
from planhop.core.quantities import find_quantities


@pytest.mark.parametrize(
    ("asked", "labels"),
    [
        ("$3", ["bis 2 kg", "2 - 5 kg", "ab 5 kg"]),
        ("2-day", ["Up to $20", "$20.01 to $50", "Over $50"]),
        ("2022", ["2021", "2022", "2023"]),
        ("7", ["5 - 9", "1 - 4"]),
        ("7", ["1 - 9", "none", "10 - 20"]),
        ("30", ["1 - 9", "10 - 20"]),
    ],
)
def test_what_is_no_table_of_bands_for_a_figure_has_no_row_for_it(asked, labels):
    assert band_holding(find_quantities(asked)[0], labels) is None
