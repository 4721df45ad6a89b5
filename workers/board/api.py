"""What the page asks of the board, as JSON."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import msgspec
from aiohttp import web

from ...models.errors import InputError
from ...models.model import Model
from ...pipelines.labelling.explanation import explain
from ...pipelines.triage import views
from ...pipelines.triage.actions import Action
from ...pipelines.triage.cases import Case
from ...pipelines.triage.queue import Query, Search, ranked, select
from ...pipelines.triage.times import event_time, spell
from ...pipelines.triage.wording import keys_of
from .desk import Desk, Unavailable

Asked = TypeVar("Asked")

_SAVE_TIMEOUT_S = 10
_ROWS_AT_ONCE = 500
_CASES_FOR_PLACES = 2000
_MOST_PLACES, _MOST_TERMS = 50, 10
_MOST_CHARTS, _CHART_WINDOWS, _MOST_ALERTS = 12, 48, 20
_RECENT_ALERT_S = 3600


class _ChartQuery(msgspec.Struct, forbid_unknown_fields=True):
    entity: Search = ""
    back: Annotated[int, msgspec.Meta(ge=0, le=10**6)] = 0


class _WindowQuery(msgspec.Struct, forbid_unknown_fields=True):
    entity: str
    start: str


def answer(value: Any, status: int = 200) -> web.Response:
    return web.Response(
        body=msgspec.json.encode(value), status=status, content_type="application/json"
    )


def _query(request: web.Request, kind: type[Asked]) -> Asked:
    try:
        return msgspec.convert(dict(request.query), kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"cannot use the query: {error}") from error


async def read_body(request: web.Request, kind: type[Asked]) -> Asked:
    try:
        return msgspec.json.decode(await request.read(), type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"cannot use the request: {error}") from error


class Api:
    def __init__(
        self, desk: Desk, current_model: Callable[[], Model], about: Callable[[], dict] = dict
    ) -> None:
        """`about` gives more fields for the page's status."""
        self.desk, self._current_model, self._about = desk, current_model, about

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/status", self._status),
            web.get("/api/cases", self._cases),
            web.get("/api/cases.csv", self._export),
            web.get("/api/cases/{id}", self._case),
            web.post("/api/cases/{id}", self._act),
            web.get("/api/cases/{id}/why", self._why),
            web.get("/api/places", self._places),
            web.get("/api/reputation", self._reputation),
            web.get("/api/reputation/posts", self._posts),
        ]

    def _in_order(self, query: Query, start: int, stop: int | None) -> tuple[list[Case], int]:
        self.desk.check_open()
        columns = self.desk.triage.columns
        slots = select(columns, query)
        first = ranked(columns, slots, query.order, time.time(), stop or len(slots))
        return [columns.cases[slot] for slot in first[start:].tolist()], len(slots)

    async def _status(self, request: web.Request) -> web.Response:
        self.desk.check_open()
        now = time.time()
        recent = spell(now - _RECENT_ALERT_S - self.desk.reputation.window_s)
        alerts = sum(alert.start > recent for alert in self.desk.reputation.alerts())
        state = {"now": now, "obstacle": self.desk.health.obstacle, "alerts": alerts}
        return answer(self.desk.tally() | state | self._about())

    async def _cases(self, request: web.Request) -> web.Response:
        query = _query(request, Query)
        cases, total = self._in_order(query, query.offset, query.offset + query.limit)
        return answer({"total": total, "cases": list(map(views.preview, cases))})

    async def _export(self, request: web.Request) -> web.StreamResponse:
        cases, _ = self._in_order(_query(request, Query), 0, None)
        response = web.StreamResponse()
        response.headers["Content-Type"] = "text/csv; charset=utf-8"
        response.headers["Content-Disposition"] = 'attachment; filename="tocsin-cases.csv"'
        await response.prepare(request)
        for start in range(0, len(cases) or 1, _ROWS_AT_ONCE):
            text = views.csv_text(cases[start : start + _ROWS_AT_ONCE], header=not start)
            await response.write(text.encode())
            # A long export must not hold up the queue.
            await asyncio.sleep(0)
        return response

    def _detail(self, case: Case) -> web.Response:
        wanting = case.active and case.labels().aid in ("need", "both")
        return answer(views.detail(case, self.desk.triage.matcher.best(case) if wanting else []))

    async def _case(self, request: web.Request) -> web.Response:
        return self._detail(self.desk.case(request.match_info["id"]))

    async def _act(self, request: web.Request) -> web.Response:
        action = await read_body(request, Action)
        # Once begun, saving goes on: what reaches Kafka must also reach memory.
        saving = asyncio.shield(self.desk.act(request.match_info["id"], action))
        try:
            return self._detail(await asyncio.wait_for(saving, _SAVE_TIMEOUT_S))
        except TimeoutError as error:
            raise Unavailable(
                "Kafka has not confirmed this yet; it will show if it does"
            ) from error

    async def _why(self, request: web.Request) -> web.Response:
        case = self.desk.case(request.match_info["id"])
        if case.lead is None:
            return answer({})
        found = await asyncio.to_thread(explain, self._current_model(), case.lead.text, _MOST_TERMS)
        # Marks and placeholders, such as full_stop, mean nothing to a responder.
        written = set(keys_of(case.lead.text))
        return answer(
            {
                item.value: [each for each in item.supporting if written >= set(keys_of(each[0]))]
                for item in found.evidence
                if item.label in ("aid", "urgent")
            }
        )

    async def _places(self, request: web.Request) -> web.Response:
        cases, _ = self._in_order(_query(request, Query), 0, _CASES_FOR_PLACES)
        names = Counter(place.name for case in cases for place in case.places[:_MOST_PLACES])
        return answer([name for name, _ in names.most_common(_MOST_PLACES)])

    async def _reputation(self, request: web.Request) -> web.Response:
        self.desk.check_open()
        query, reputation = _query(request, _ChartQuery), self.desk.reputation
        alerts = reputation.alerts()[:_MOST_ALERTS]
        names = dict.fromkeys([*(alert.entity for alert in alerts), *reputation.names()])
        names = [name for name in names if query.entity.casefold() in name.casefold()]
        charts = [
            {"entity": name, "windows": reputation.series(name, _CHART_WINDOWS, query.back)}
            for name in names[:_MOST_CHARTS]
        ]
        about = {"total": len(names), "window_s": reputation.window_s}
        return answer(about | {"alerts": alerts, "charts": charts})

    async def _posts(self, request: web.Request) -> web.Response:
        self.desk.check_open()
        query = _query(request, _WindowQuery)
        start = int(event_time(query.start, time.time()))
        return answer(self.desk.reputation.posts(query.entity, start))
