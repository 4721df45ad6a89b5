import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tocsin.models.second.cleaning import clean


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("ask @Maria_99", "ask @user"),
        ("ask @maria.bsky.social or @jo@example.org", "ask @user or @user"),
        ("write to jo.b+x@mail.example.com", "write to name@example.org"),
        ("call +44 (20) 7946-0958", "call 0000000000"),
        ("२५ tents", "00 tents"),
        ("RT @user: FOOD &amp; WATER https://example.org/a?b", "food & water www.example.org"),
        ("we’re #StillTrapped", "we're #still trapped"),
        ("a\x00b\ud800c", "a b c"),
    ],
)
def test_variants_read_alike(text, same):
    assert clean(text) == clean(same)


def test_words_in_any_script_survive():
    assert clean("Нужна ВОДА, हमें पानी चाहिए 🙏") == "нужна вода, हमें पानी चाहिए 🙏"


@settings(derandomize=True)
@given(st.text(st.characters(exclude_categories=())))
def test_any_string_becomes_valid_utf8_with_no_digit_but_zero(text):
    cleaned = clean(text).encode().decode()
    assert {each for each in cleaned if each.isdecimal()} <= {"0"}
