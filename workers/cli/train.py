from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ...models.backends.settings import BackendName, BackendSettings
from ...models.errors import InputError
from ...models.text.preprocessing import Preprocessing
from ...pipelines.training.settings import Search, Settings
from ..options import Seed, TextField, split_names
from .progress import say, show_progress

_Switch = partial(Option, rich_help_panel="Preprocessing")
_Selection = partial(Option, rich_help_panel="Term selection")
_Backend = partial(Option, rich_help_panel="Backend")
_USUAL = Preprocessing()


@dataclass(frozen=True)
class Switches:
    emoticons: Annotated[bool, _Switch(help="Emoticons and emoji to names.")] = _USUAL.emoticons
    symbols: Annotated[bool, _Switch(help="Symbols to names.")] = _USUAL.symbols
    usernames: Annotated[bool, _Switch(help="Usernames to a placeholder.")] = _USUAL.usernames
    lowercase: Annotated[bool, _Switch(help="Ignore letter case.")] = _USUAL.lowercase
    links: Annotated[bool, _Switch(help="Links to a placeholder.")] = _USUAL.links
    hashtags: Annotated[bool, _Switch(help="Hashtags to a placeholder.")] = _USUAL.hashtags
    stop_words: Annotated[
        list[str] | None, _Switch(help="Remove the stop words of these languages, such as en,es.")
    ] = None

    def preprocessing(self) -> Preprocessing:
        switches = asdict(self)
        switches["stop_words"] = tuple(split_names(self.stop_words))
        return Preprocessing(**switches)


@dataclass(frozen=True)
class BackendOptions:
    pretrained: Annotated[
        str | None,
        _Backend(
            "--pretrained",
            "--vectors",
            "--encoder",
            help="A word2vec file, or a Hugging Face model's name or folder.",
            show_default="multilingual MiniLM; embedding learns its own vectors",
        ),
    ] = None
    language: Annotated[str, _Backend(help="For stems, stop words and lemmas.")] = "en"
    lemmatise: Annotated[bool, _Backend("--lemmatise", help="Look up lemmas, in cnn and lstm.")] = (
        False
    )
    epochs: Annotated[
        int | None,
        _Backend(help="Passes over the posts.", min=1, show_default="more for fewer posts"),
    ] = None

    def settings(self, name: BackendName) -> BackendSettings:
        return BackendSettings(name, **asdict(self))


def train(
    files: Annotated[list[str], Argument(help="Labelled posts: CSV, TSV, xlsx or JSON Lines.")],
    out: Annotated[Path, Option(help="The folder for the model.")],
    switches: Switches,
    options: BackendOptions,
    label: Annotated[
        list[str] | None,
        Option(
            help="A column to learn, or NAME=COLUMN to rename it. May be repeated.",
            show_default="every column that looks like a label",
        ),
    ] = None,
    split: Annotated[
        list[str] | None,
        Option(
            help="Values of the split column to learn from, or all.",
            show_default="all but dev and test",
        ),
    ] = None,
    backend: Annotated[
        Literal["fast", "embedding", "cnn", "lstm", "encoder"],
        _Backend(help="Any but fast adds a second reader.", case_sensitive=False),
    ] = "fast",
    search: Annotated[
        Search, _Selection(help="Search for a smaller set of terms.", case_sensitive=False)
    ] = "none",
    max_evaluations: Annotated[
        int, _Selection(help="Sets of terms that a search may try.", min=1)
    ] = Settings().evaluations,
    max_seconds: Annotated[
        float | None, _Selection(help="Time for searching, in all.", min=0.1)
    ] = None,
    max_features: Annotated[
        float | None,
        _Selection(
            help="Most terms to keep: a number, or a share up to 1.",
            show_default="a third, or a tenth after a search",
        ),
    ] = None,
    seed: Seed = 0,
    text_field: TextField = None,
) -> None:
    """Train a model on your own labelled posts, and score it on posts that it did not see."""
    from ...models.backends.training import check_backend
    from ...models.bundle.folder import check_target, save
    from ...pipelines.evaluation.tables import headline_table
    from ...pipelines.training import trainer
    from ...pipelines.training.dataset import load_dataset
    from ...pipelines.training.lessons import plan_lessons
    from .figures import print_cells

    if max_features is not None and not 0 < max_features < float("inf"):
        raise InputError(f"--max-features must be a number above 0, not {max_features:g}")
    if backend == "fast" and options != BackendOptions():
        raise InputError("--pretrained, --language, --lemmatise and --epochs need a --backend")
    cap = int(max_features) if max_features and max_features > 1 else max_features
    second = None if backend == "fast" else options.settings(backend)
    settings = Settings(
        switches.preprocessing(), search, max_evaluations, max_seconds, cap, second, seed
    )
    check_target(out)
    if second:
        check_backend(second)
    say(f"Reading {', '.join(files)}")
    dataset = load_dataset(files, split_names(label), text_field=text_field)
    lessons = plan_lessons(dataset, split_names(split), strict=bool(label))
    for line in lessons.learn.describe():
        say(f"  {line}")
    for note in lessons.learn.notes:
        say(f"  note: {note}")
    with show_progress() as progress:
        model, scores = trainer.train(lessons, settings, [Path(f).name for f in files], progress)
    model = save(model, out)
    if scores:
        print_cells(headline_table(scores), "Scores", model.facts.measured_on)
    else:
        say("The posts are too alike to hold any out, so the model is uncalibrated and unscored.")
    say(f"Saved model {model.version}. Use it with --model {out}")
