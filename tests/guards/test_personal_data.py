import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop.core.errors import SettingsError
from planhop.guards.guardrails import Masking

mask = Masking(["card", "iban", "email", "phone", "ssn", "api_key"]).mask
mask_cards = Masking().mask


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Use 4111 1111 1111 1111.", "Use •••• •••• •••• 1111."),
        ("Paid 4210 4380 4455 4624 1227", "Paid •••• •••• •••• 4624 1227"),
        ("card 4210\t4380\t4455\t4624", "card ••••\t••••\t••••\t4624"),
        ("4111\t1111\t1111\t1111", "••••\t••••\t••••\t1111"),
        ("A 4210 4380 4455 4624\nB 4111 1111 1111 1111", "A •••• •••• •••• 4624\nB •••• •••• •••• 1111"),
        ("4111111111111111", "••••••••••••1111"),
        ("5555-5555-5555-4444", "•••••••••••••••4444"),
        ("4111.1111.1111.1111", "•••••••••••••••1111"),
        ("3782 822463 10005", "•••• •••••• •0005"),
        ("4111\u00a01111  1111\n1111", "••••\u00a0••••  ••••\n1111"),
        ("41 11 11 11 11 11 11 11", "•• •• •• •• •• •• 11 11"),
        ("in 2024 4111 1111 1111 1111 12 27", "in 2024 •••• •••• •••• 1111 12 27"),
        ("7,6011111111111117,123", "7,••••••••••••1117,123"),
        ('{"card_number": 2223003122003222}', '{"card_number": ••••••••••••3222}'),
        ("４１１１１１１１１１１１１１１１", "••••••••••••１１１１"),
    ],
)
def test_a_card_keeps_only_its_last_four_digits(text, shown):
    assert mask_cards(text) == shown


@given(
    st.text("0123456789", min_size=14, max_size=14),
    st.lists(st.sampled_from(["", "", " ", "-", "  ", " - ", "\t"]), min_size=16, max_size=16),
)
def test_any_valid_card_is_hidden_however_it_is_spaced(middle, gaps):
    def total(number):
        return sum(int(d) if i % 2 else sum(map(int, str(2 * int(d)))) for i, d in enumerate(number))

    number = next(n for last in range(10) if total(n := f"4{middle}{last}") % 10 == 0)
    spaced = "".join(digit + gap for digit, gap in zip(number, gaps, strict=True))
    assert "".join(filter(str.isdigit, mask_cards(f"My card is {spaced}, thanks"))) == number[-4:]


@pytest.mark.parametrize(
    ("kind", "label", "secret"),
    [
        ("iban", "Pay", "DE89 3704 0044 0532 0130 00"),
        ("iban", "Pay", "gb82west12345698765432"),
        ("email", "Write to", "ana.o'neil+shop@mail.example.co.uk"),
        ("phone", "Try", "+44 20 7946 0958"),
        ("phone", "Try", "+1 (415) 555-0132"),
        ("phone", "Try", "(415) 555-0132"),
        ("phone", "Try", "415-555-0132"),
        ("phone", "Try", "020 7946 0958"),
        ("phone", "My phone number is", "4155550132"),
        ("ssn", "It is", "078-05-1120"),
        ("ssn", "SSN:", "078051120"),
        ("api_key", "Use", "sk-" + "made-Up0" * 4),
        ("api_key", "Use", "AKIA" + "MADEUP00" * 2),
        ("api_key", "Authorization: Bearer", "madeup00" * 3),
        ("api_key", "API_KEY =", "madeup00" * 3),
    ],
)
def test_each_kind_is_hidden_only_when_asked_for(kind, label, secret):
    text = f"{label} {secret} today."
    dots = " ".join("•" * len(part) for part in secret.split())
    assert Masking([kind]).mask(text) == f"{label} {dots} today."
    assert mask_cards(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112",
        "Fiscal 2019 2020 2021 2022 2023, and 1999-2004",
        "Revenue 411 111 111 111 111 1 and 4,111,111,111,111,111 or $4111111111111111",
        "A ratio of 0.4111111111111111, up +12.5% or +1,200,000",
        "Order number 4111111111111111, order #W2378156 and 112-4567890-1234567",
        "ISBN 978-0-306-40615-7 and barcode 4222222222222",
        "On 2024-03-12 10:30, 01-02-2023 10:15 or 03/04/2022, at 1718000000000",
        "Sales of 12 045 300 120 in FY22, and 250 300 1200 units",
        "Mobile 2021 2022",
        "units\n4111\n1111\n1111\n1111",
        "North\t4210\t4380\t4455\t4624",
        "Sales 3900 4100 4210 4380 4455 4624",
        "North 4210 4380 4455 4624\nSouth 1200 1900 2500 9100",
        "At 2330 hrs local time of the day",
        "DE89 3704 0044 0532 0130 01",
        "10 boxes @ 4.50, sk-learn-is-a-library-for-machine-learning, version 10.2.3",
    ],
)
def test_ordinary_numbers_are_left_alone(text):
    assert mask(text) == text


@given(
    st.lists(st.sampled_from(["4111", " ", "-", "+", "1", "a@b.org", "DE89", "."]) | st.text()).map("".join)
)
def test_masking_only_ever_swaps_a_character_for_a_dot(text):
    assert all(after in (before, "•") for before, after in zip(text, mask(text), strict=True))


def test_a_mistyped_kind_is_named():
    with pytest.raises(SettingsError, match="did you mean 'email'"):
        Masking(["e-mail"])
