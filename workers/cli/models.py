import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ..learner.settings import StoreUrl
from .terminal import printable

models = Typer(help="See and choose which version a model store serves.")
_DECISIONS_SHOWN = 10


@models.command("list")
def list_(
    store: StoreUrl,
    as_json: Annotated[bool, Option("--json", help="Print everything, with figures.")] = False,
) -> None:
    """Show the deployments and the guards' latest decisions, newest last."""
    import msgspec

    from ...pipelines.store.store import Store

    opened = Store(store)
    history, decisions = opened.history(), opened.decisions()
    if as_json:
        current = history[-1].version if history else None
        listing = {"current": current, "deployments": history, "decisions": decisions}
        print(msgspec.json.encode(listing).decode())
        return
    if not history:
        print("Nothing has been deployed, so workers serve the bundled model.")
    for each in history:
        state = "" if each is not history[-1] else "current, held" if each.held else "current"
        line = f"{each.number:>5}  {_time(each.at)}  {each.version}  {each.kind:<9}  {state}"
        print(printable(line.rstrip()))
    if decisions:
        print("\nDecisions")
    for each in decisions[-_DECISIONS_SHOWN:]:
        print(printable(f"{_time(each.at)}  {each.kind:<7}  {each.outcome:<8}  {each.reason}"))


@models.command()
def promote(
    store: StoreUrl,
    model: Annotated[
        str | None, Argument(help="A model's folder or a version.", show_default="the current one")
    ] = None,
    drop_feedback: Annotated[
        bool, Option("--drop-feedback", help="Have the learner ignore all feedback so far.")
    ] = False,
) -> None:
    """Check a model and deploy it. After a rollback, this lets the learner deploy again."""
    from ...models.labels.schema import AID
    from ...pipelines.store.store import Store
    from ...pipelines.store.versions import is_version

    chosen = model if model is None or is_version(model) else Path(model)
    opened = Store(store)
    version = opened.promote(chosen, drop_feedback).version
    print(f"Promoted {version}")
    if AID not in opened.versions.manifest(version).schema.heads:
        print(
            "tocsin: it lacks the standard aid label. A worker that is sending pleas to the board "
            "refuses it, and once restarted serves it and sends none",
            file=sys.stderr,
        )


@models.command()
def rollback(
    store: StoreUrl,
    version: Annotated[
        str | None, Argument(help="The version to go back to.", show_default="the one before")
    ] = None,
) -> None:
    """Go back to an earlier version, and hold it until the next `promote`."""
    from ...pipelines.store.store import Store

    deployed = Store(store).rollback(version)
    print(f"Rolled back to {deployed.version}, which is held until `tocsin models promote`")


def _time(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S}Z"
