import pytest
from hypothesis import given
from hypothesis import strategies as st
from tocsin.models.errors import InputError
from tocsin.pipelines.triage.cases import gist_of
from tocsin.pipelines.triage.phones import find_phones
from tocsin.pipelines.triage.places.finder import PlaceFinder
from tocsin.pipelines.triage.places.gazetteer import load_gazetteer


def places(finder, text):
    return [place.name for place in gist_of(text, finder).places]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Stuck at 14 Heron Street in Rockport, TX", ["14 Heron Street", "Rockport", "Texas"]),
        ("need water in kathmandu", ["Kathmandu"]),
        ("NEED A BOAT IN HOUSTON", ["Houston"]),
        ("No power #PuertoRico", ["Puerto Rico"]),
        ("Necesitamos agua en Bogota, Calle Olmo", ["Bogotá", "Calle Olmo"]),
        ("Нужна вода, Краснодар", ["Krasnodar"]),
        ("मुंबई में पानी चाहिए", ["Mumbai"]),
        ("Twelve families near Kizhakkumthara need rice", ["Kizhakkumthara"]),
        ("Hope the relief comes to go on Monday. HELP US", []),
        ("Hurricane Florence is close, says @Houston https://example.com/Paris", []),
    ],
)
def test_places(finder, text, expected):
    assert places(finder, text) == expected


def test_local_names_win_and_have_aliases(tmp_path):
    path = tmp_path / "places.csv"
    path.write_text(
        "name,alias,latitude,longitude\nThe Flats,mud flats,28.1,-97.2\n\nParis,33.7,-95.6"
    )
    finder = PlaceFinder(load_gazetteer(path))
    found = gist_of("water for mud flats and paris", finder).places
    assert [(place.name, place.latitude) for place in found] == [
        ("The Flats", 28.1),
        ("Paris", 33.7),
    ]
    assert load_gazetteer().places["paris"].latitude > 48


@pytest.mark.parametrize(
    "line", ["The Flats;28,1;-97,2", "The Flats\t28.1\t−97.2", "sep=;\nThe\xa0Flats;2.81E+1;-97.2"]
)
def test_local_names_as_spreadsheets_save_them(tmp_path, line):
    (path := tmp_path / "places.csv").write_text(line, encoding="utf-8")
    (found,) = gist_of("water for the flats", PlaceFinder(load_gazetteer(path))).places
    assert (found.name, found.latitude, found.longitude) == ("The Flats", 28.1, -97.2)


@pytest.mark.parametrize("line", ["Flats,28.1", "Flats,128,5", "1,2", "Flats,28.1,(97.2)"])
def test_a_wrong_line_of_local_names_is_named(tmp_path, line):
    (path := tmp_path / "places.csv").write_text(f"Dunes\n{line}\n")
    with pytest.raises(InputError, match="line 2"):
        load_gazetteer(path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Call 361-555-0142.", ["361-555-0142"]),
        ("(361) 555-0142 or +1 361 555 0199", ["(361) 555-0142", "+1 361 555 0199"]),
        ("ring 07700 900123 (mobile)", ["07700 900123"]),
        ("3615550142/3615550143 3615550144", ["3615550142", "3615550143", "3615550144"]),
        ("ph:3615550142,3615550143", ["3615550142", "3615550143"]),
        ("361-555-0142 5 people", ["361-555-0142"]),
        ("ward 12 3615550142", ["3615550142"]),
        ("appelez le 01 99 00 12 34", ["01 99 00 12 34"]),
        ("555-0142 and again 555 0142", ["555-0142"]),
        ("on 2027-01-02 10:30, $2500000, 1,200,000 people, 2015-2016, at 27.71724, 85.32401", []),
    ],
)
def test_phones(text, expected):
    assert list(find_phones(text)) == expected


@given(st.text() | st.text("Rockport in US#@.…-+(0१² \n"))
def test_any_text_can_be_read_and_repeats_itself(finder, text):
    gist = gist_of(text, finder)
    assert gist.likeness.repeats(gist_of(text, finder).likeness)
