import pytest
from tocsin.models import load
from tocsin.models.errors import InputError
from tocsin.pipelines.labelling.labeller import batch_of, label
from tocsin.pipelines.reputation.entities import Entities
from tocsin.pipelines.reputation.mentions import read_mentions

ENTITIES = Entities({"Orvelle Air": ["Orvelle", "@ova_help"], "Zentavo": ["泽塔"]})


def test_names_are_found_as_whole_words_in_any_case():
    texts = [
        "İİİ 😀 ORVELLE's late, zentavo too",
        "zentavos and morvelle, https://example.com/zentavo",
        "#OrvelleAir",
        "orvelle air, @ova_help!",
        "我的泽塔卡",
    ]
    found = {0: ["Orvelle Air", "Zentavo"], 2: ["Orvelle Air"], 3: ["Orvelle Air"], 4: ["Zentavo"]}
    assert ENTITIES.find(texts) == found


def test_names_are_found_as_posts_spell_them():
    entities = Entities({"Café Núñez": [], "B&K": [], "Ola's": [], "C++": []})
    texts = ["cafe nunez", "#CaféNúñez", "B&amp;K", "#BK", "Ola\u2019s", "@olas", "#c, bk, olas"]
    found = [["Café Núñez"]] * 2 + [["B&K"]] * 2 + [["Ola's"]] * 2
    assert entities.find(texts) == dict(enumerate(found))


def test_the_feed_bundles_every_mention_in_messages_of_bounded_size():
    labelled = label(load(mode="fast"), batch_of(["hello", "Zentavo " + "is slow " * 100] * 500))
    entries = ENTITIES.feed(labelled)
    mentions = [mention for _, value in entries for mention in read_mentions(value)]
    assert [mention.id for mention in mentions] == [str(n) for n in range(2, 1001, 2)]
    assert mentions[0].sentiment == labelled.predictions[1]["sentiment"]
    assert 1 < len(entries) < 10
    assert all(len(value) < 110_000 for _, value in entries)


@pytest.mark.parametrize(
    "text", ["", "[entities]", '[entities]\nA = "b"', '[entities]\nA = [" "]', "{"]
)
def test_a_wrong_file_is_named(tmp_path, text):
    (path := tmp_path / "brands.toml").write_text(text)
    with pytest.raises(InputError, match=r"brands\.toml"):
        Entities.load(path)
