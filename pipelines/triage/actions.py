"""What a responder can do to a case."""

from typing import Annotated, Any, Literal

import msgspec

from ...models.errors import InputError, TocsinError
from ...models.labels.schema import STANDARD
from .cases import Case, Handling, Status

Verb = Literal["claim", "take_over", "reopen", "resolve", "dismiss", "correct"]
_LEADS_TO: dict[Verb, Status] = {
    "claim": "claimed",
    "take_over": "claimed",
    "reopen": "open",
    "resolve": "resolved",
    "dismiss": "dismissed",
}
_HEADS = {head.name: head for head in STANDARD.heads}


class Conflict(TocsinError):
    """The case is no longer as the responder saw it."""


class Action(msgspec.Struct, forbid_unknown_fields=True):
    action: Verb
    responder: Annotated[str, msgspec.Meta(min_length=1, max_length=60)]
    labels: dict[str, str | bool | list[str]] = {}


def decide(case: Case, action: Action, now: float) -> Handling:
    """The handling that the action leads to. Nothing is changed."""
    before = case.handling
    if before.status == "withdrawn":
        raise Conflict("its author has deleted the post")
    if action.action == "correct":
        return _corrected(before, action, now)
    taken = before.status != "open" and (before.owner != action.responder or not case.active)
    if action.action == "claim" and taken:
        raise Conflict(f"{before.owner} has already {before.status} this case")
    corrections = before.corrections
    if corrections.get("aid") == "none" and _LEADS_TO[action.action] in ("open", "claimed"):
        # Alone, the correction is withdrawn. Beside others, it can only be overruled.
        corrections = corrections | {"aid": case.predicted.aid} if len(corrections) > 1 else {}
    owner = None if action.action == "reopen" else action.responder
    return Handling(_LEADS_TO[action.action], owner, now, corrections, taught=before.taught)


def _corrected(before: Handling, action: Action, now: float) -> Handling:
    if not action.labels:
        raise InputError("a correction needs at least one label")
    given: dict[str, Any] = {}
    for name, value in action.labels.items():
        if name not in _HEADS:
            raise InputError(f"there is no label {name!r}: there are {', '.join(_HEADS)}")
        head = _HEADS[name]
        chosen = head.encode(value)
        listed = [option for option, on in zip(head.classes, chosen, strict=True) if on]
        given[name] = listed if head.kind == "multi" else value
    status, owner = before.status, before.owner
    if given.get("aid") == "none":
        status, owner = "dismissed", action.responder
    elif "aid" in given and before.corrections.get("aid") == "none":
        status, owner = "open", None
    corrections = before.corrections | given
    return Handling(status, owner, now, corrections, before.asked_again, taught=before.taught)


def feedback_of(case: Case) -> dict[str, Any] | None:
    """All that responders assert of the post, since its latest feedback replaces the earlier."""
    labels = dict(case.handling.corrections)
    if labels.get("aid") in ("none", "availability"):
        labels.pop("urgent", None)
    if labels.get("aid") == "none":
        labels.pop("resources", None)
    lead = case.lead
    return {"id": lead.key, "text": lead.text, **labels} if lead and labels else None
