"""Cases as the page, the topics and the CSV file show them."""

import csv
import io
import math
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np

from ..reading.spreadsheet import safe_cell
from .cases import Case
from .columns import position_of
from .matching import Match, distance_km
from .times import spell

View = dict[str, Any]
_MOST_LISTED = 20
_PREVIEW_CHARS = 500
CSV_COLUMNS = (
    *("id", "status", "owner", "aid", "urgent", "need_score", "availability_score", "resources"),
    *("places", "phones", "count", "created_at", "text", "url", "post_id"),
)


def case_view(case: Case) -> View:
    labels, handling, lead = case.labels(), case.handling, case.lead
    return {
        "id": case.id,
        "status": handling.status,
        "owner": handling.owner,
        "asked_again": handling.asked_again,
        "aid": labels.aid,
        "urgent": labels.urgent,
        "need_score": labels.need_score,
        "availability_score": labels.availability_score,
        "urgent_score": labels.urgent_score,
        "resources": labels.resources,
        "places": [place.name for place in case.places[:_MOST_LISTED]],
        "phones": case.gist.phones[:_MOST_LISTED] if case.gist else (),
        "count": len(case.posts),
        "created_at": spell(case.first_written),
        "text": lead and lead.text,
        "url": lead and lead.url,
        "post_id": lead and lead.id,
        "corrected": list(handling.corrections),
    }


def preview(case: Case) -> View:
    view = case_view(case)
    if view["text"] and len(view["text"]) > _PREVIEW_CHARS:
        view["text"] = view["text"][:_PREVIEW_CHARS] + "…"
    return view


def detail(case: Case, matches: Iterable[Match]) -> View:
    others = (post for post in case.posts.values() if post is not case.lead)
    return case_view(case) | {
        **{
            name: case.handling.corrections.get(name, getattr(case.lead, name, None))
            for name in ("intention", "direction", "sentiment")
        },
        "repeats": [
            {"text": post.text[:_PREVIEW_CHARS], "url": post.url, "created_at": spell(post.written)}
            for post in islice(others, _MOST_LISTED)
        ],
        "matches": [preview(match.offer) | match_view(case, match) for match in matches],
    }


def match_view(need: Case, match: Match) -> View:
    offer = match.offer
    km = float(distance_km(position_of(need), *np.array(position_of(offer))))
    offered = offer.labels().resources
    return {
        "id": offer.id,
        "post_id": offer.lead and offer.lead.id,
        "score": round(match.score, 3),
        "shared_resources": [name for name in need.labels().resources if name in offered],
        "distance_km": None if math.isnan(km) else round(km),
    }


def csv_text(cases: Iterable[Case], header: bool) -> str:
    """With the header comes the mark by which spreadsheets know UTF-8."""
    out = io.StringIO()
    writer = csv.writer(out)
    if header:
        out.write("\ufeff")
        writer.writerow(CSV_COLUMNS)
    for case in cases:
        view = case_view(case)
        # A bare number would lose its leading zeros in a spreadsheet.
        view["phones"] = [f"tel:{phone}" for phone in view["phones"]]
        for name in ("resources", "places", "phones"):
            view[name] = "; ".join(view[name])
        writer.writerow(safe_cell(view[name]) for name in CSV_COLUMNS)
    return out.getvalue()
