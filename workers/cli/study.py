from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from ...models.errors import InputError
from ..options import Seed, TextField, split_names
from .building import with_groups
from .progress import show_progress
from .terminal import printable
from .train import BackendOptions

if TYPE_CHECKING:
    from ...pipelines.studies.results import Results
    from ...pipelines.studies.task import Task
    from ...pipelines.training.dataset import Dataset

study = Typer(help="Rerun the papers' comparisons on a labelled file, with t-tests and plots.")

_ROWS_ON_SCREEN = 16


@dataclass(frozen=True)
class StudyOptions:
    files: Annotated[list[str], Argument(help="Labelled files, as for train.")]
    label: Annotated[str | None, Option(help="The label to study, if there are several.")] = None
    out: Annotated[Path, Option(help="The folder for CSV tables and PNG plots.")] = Path("study")
    folds: Annotated[int, Option(help="Near-duplicates stay in one fold.", min=2)] = 10
    where: Annotated[
        list[str] | None, Option(help="Only rows with COLUMN=VALUE. May be repeated.")
    ] = None
    sample: Annotated[int | None, Option(help="At most this many posts, at random.", min=1)] = None
    jobs: Annotated[int, Option(help="Threads. They do not change the results.", min=1)] = 2
    seed: Seed = 0
    text_field: TextField = None

    def load(self) -> "Dataset":
        from ...pipelines.reading.names import listing
        from ...pipelines.studies.task import sample
        from ...pipelines.training.dataset import load_dataset

        labels = [self.label] if self.label else []
        dataset = load_dataset(self.files, labels, text_field=self.text_field)
        names = [head.name for head in dataset.schema.heads]
        if len(names) > 1:
            raise InputError(f"choose one label with --label: {listing(names)}")
        for condition in self.where or ():
            column, equals, wanted = condition.partition("=")
            if not equals:
                raise InputError(f"--where takes COLUMN=VALUE, not {condition!r}")
            rows = [at for at, value in enumerate(dataset.column(column)) if value == wanted]
            if not rows:
                raise InputError(f"no labelled post has {condition}")
            dataset = dataset.take(rows)
        return sample(dataset, self.sample, self.seed) if self.sample else dataset

    def run(self, compare: Callable[["Task"], "Results"]) -> None:
        from ...pipelines.studies.task import Task, grouped_folds

        dataset = self.load()
        folds = grouped_folds(dataset, self.folds, self.seed)
        # A folder that cannot be made is refused before the long wait.
        self.out.mkdir(parents=True, exist_ok=True)
        with show_progress() as progress:
            results = compare(Task(dataset, folds, self.seed, self.jobs, progress))
        results.notes[:0] = [
            *dataset.notes,
            f"{len(dataset):,} posts in {len(folds)} folds. A lead is in points of macro-F1, and p "
            "is from a paired t-test over the folds.",
        ]
        publish(results, self.out)


def publish(results: "Results", folder: Path) -> None:
    """Write the files, and show the tables."""
    from ...pipelines.studies.saving import save
    from .figures import print_cells

    written = save(results, folder)
    for table in (each for each in results.tables if each.shown):
        rows = table.rows[:_ROWS_ON_SCREEN]
        detail = f"the first {len(rows)} of {len(table.rows)}" if rows != table.rows else ""
        print_cells((table.header, rows), table.title, detail)
    for line in [*results.notes, f"Wrote {len(written)} files to {folder}"]:
        print(printable(line))


@study.command()
@with_groups
def weighting(
    options: StudyOptions,
    classifier: Annotated[
        list[str] | None, Option(help="svm, logistic, knn or tree.", show_default="all four")
    ] = None,
) -> None:
    """Compare SW with twelve other term weightings, under four classifiers."""
    from ...pipelines.studies.weighting import study_weighting

    options.run(lambda task: study_weighting(task, split_names(classifier)))


@study.command()
@with_groups
def filters(options: StudyOptions) -> None:
    """Compare MR with chi², information gain, odds ratio and RF, at four sizes."""
    from ...pipelines.studies.filters import study_filters

    options.run(study_filters)


@study.command()
@with_groups
def search(
    options: StudyOptions,
    max_features: Annotated[
        float, Option(help="A share of the terms up to 1, or a number of them.")
    ] = 0.1,
    evaluations: Annotated[int, Option(help="For each search in each fold.", min=1)] = 48,
) -> None:
    """Compare the grey wolf search with four others, with MR alone and with all features."""
    from ...pipelines.studies.search import study_search

    most = int(max_features) if max_features > 1 and max_features.is_integer() else max_features
    options.run(lambda task: study_search(task, most, evaluations))


@study.command()
@with_groups
def preprocessing(
    options: StudyOptions,
    stop_words: Annotated[
        list[str] | None, Option(help="Their languages, such as en,es.", show_default="en")
    ] = None,
) -> None:
    """Compare all 128 combinations of the seven preprocessing switches."""
    from ...pipelines.studies.preprocessing import study_preprocessing

    options.run(lambda task: study_preprocessing(task, split_names(stop_words) or ["en"]))


@study.command()
@with_groups
def features(
    options: StudyOptions,
    tagger: Annotated[
        str | None,
        Option(
            help="A spaCy model for parts of speech, by name or folder.",
            show_default="en_core_web_sm, if it is installed",
        ),
    ] = None,
) -> None:
    """Compare word, character and part-of-speech n-grams, and their unions."""
    from ...pipelines.studies.features import study_features

    options.run(lambda task: study_features(task, tagger))


@study.command()
@with_groups
def backends(
    options: StudyOptions,
    shared: BackendOptions,
    backend: Annotated[
        list[str] | None,
        Option(help="embedding, cnn, lstm, encoder or fasttext.", show_default="all five"),
    ] = None,
    runs: Annotated[int, Option(help="How many of the folds to run.", min=1)] = 3,
) -> None:
    """Compare the backends and fastText with the fast reader, for score and speed."""
    from ...pipelines.studies.backends import study_backends

    settings = shared.settings("embedding")
    options.run(lambda task: study_backends(task, split_names(backend), settings, runs))
