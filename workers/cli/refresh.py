from typing import Annotated

from typer import Argument, Option

from ..learner.settings import FirstModel, ReferenceFile, SearchSeconds, StoreUrl
from ..options import Seed, TextField
from .terminal import printable


def refresh(
    files: Annotated[list[str], Argument(help="Files of labelled posts, or - for standard input.")],
    store: StoreUrl,
    model: FirstModel = None,
    reference: ReferenceFile = None,
    search_s: SearchSeconds = 60,
    text_field: TextField = None,
    seed: Seed = 0,
    as_json: Annotated[bool, Option("--json", help="Print the decision as JSON.")] = False,
) -> None:
    """Refit the deployed model to labelled posts, and deploy the result if it is better."""
    import msgspec

    from ...pipelines.learning.refresh import RefreshSettings, refresh_from_files
    from ...pipelines.store.store import Store

    (models := Store(store)).start(model)
    settings = RefreshSettings(reference, search_s, jobs=2, seed=seed)
    decision = refresh_from_files(models, files, text_field, settings)
    if as_json:
        print(msgspec.json.encode(decision).decode())
        return
    for name, (champion, challenger) in decision.held_out.items():
        print(f"held out   {name}: {champion:g} -> {challenger:g}")
    for name, points in decision.reference.items():
        print(f"reference  {printable(name)}: {points:+.1f}")
    done = f"Promoted {decision.version}" if decision.version else f"Kept {decision.champion}"
    print(f"{done}: {decision.reason}")
