import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tocsin.models import Preprocessing, TocsinError
from tocsin.models.text.alphabet_builder import build_alphabet
from tocsin.models.text.counting import TermCounts
from tocsin.models.text.hashing import hash_word


def words(text, **switches):
    return " ".join(TermCounts(build_alphabet(Preprocessing(**switches)), [text]).words(0))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We NEED water", "we need water"),
        ("sad :( 😢", "sad disappointed_face crying_face"),
        ("xD T_T <3 <5", "grinning_squinting_face crying_face red_heart less_than_sign 0"),
        ("🙏🏽 🇳🇵 👨‍👩‍👧", "folded_hands nepal family_man_woman_girl"),
        ("note:Please", "note colon please"),
        ("$5?", "dollar_sign 0 question_mark"),
        ("@relief_2 @a.bsky.social @a@b.example", "<user> <user> <user>"),
        ("@city.Help us", "<user> full_stop help us"),
        ("mail:first.last@example.org now", "mail colon <email> now"),
        ("see https://example.org/a?b=1 and WWW.example.org", "see <link> and <link>"),
        ("http://example.org助けて", "<link> 助 け て"),
        ("#NeedWaterNow #SOS", "number_sign need water now number_sign sos"),
        ("don't don’t dont", "dont dont dont"),
        ("“a” &lt;3 &amp;amp; &#233;", "quotation_mark a quotation_mark red_heart ampersand e"),
        ("heeeeeelp 5550100199", "heeelp 0000000"),
        ("ＨＥＬＰ 𝐡𝐞𝐥𝐩 he\u00adlp", "help help help"),
        ("НУЖНА вода, पानी चाहिए", "нужна вода comma पानी चाहिए"),
        ("a\0b\ud800c", "a b c"),
        ("&#" + "9" * 5000 + ";", "ampersand number_sign 0000000 semicolon"),
        ("", ""),
    ],
)
def test_default_preprocessing(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("switches", "text", "expected"),
    [
        ({"emoticons": False}, "😢 :(", "😢 colon left_parenthesis"),
        ({"symbols": False}, "help! :(", "help disappointed_face"),
        ({"usernames": False}, "@relief", "commercial_at relief"),
        ({"lowercase": False}, "Help :D", "Help grinning_face_with_big_eyes"),
        ({"links": False, "symbols": False}, "http://example.org", "http example org"),
        ({"hashtags": True}, "#Flood now", "<hashtag> now"),
        ({"stop_words": ("en", "es")}, "The flood está aquí", "flood"),
    ],
)
def test_each_switch(switches, text, expected):
    assert words(text, **switches) == expected


def test_an_unknown_stop_word_language_is_named():
    with pytest.raises(TocsinError, match="'xx'"):
        words("", stop_words=("xx",))


@given(st.text("aeéñüçйёक़ज़ AÉ", max_size=30))
def test_composed_and_decomposed_text_read_alike(text):
    assert words(unicodedata.normalize("NFC", text)) == words(unicodedata.normalize("NFD", text))


@given(st.from_regex(r"[A-Za-z0-9_]{1,15}", fullmatch=True), st.integers(10**6, 10**14))
def test_any_handle_and_phone_number_read_as_the_masked_ones(handle, number):
    assert words(f"@{handle} call {number}") == words("@user call 0000000000")


def test_terms_are_words_pairs_and_character_grams():
    counts = TermCounts(build_alphabet(Preprocessing()), ["go go"])
    found = dict(zip(map(counts.spell, counts.hashes), counts.matrix.toarray()[0], strict=True))
    grams = ["[ g]", "[go]", "[o ]", "[ go]", "[go ]", "[ go ]"]
    assert found == dict.fromkeys(["go", "<start> go", "go go", "go <end>", *grams], 1)
    assert hash_word("go") in counts.hashes
