import json

import msgspec
import pytest
from tocsin.pipelines.triage.actions import Action
from tocsin.pipelines.triage.changes import Changes
from tocsin.pipelines.triage.places.finder import PlaceFinder
from tocsin.pipelines.triage.places.gazetteer import load_gazetteer
from tocsin.pipelines.triage.queue import Query, ranked, select
from tocsin.pipelines.triage.reports import Record
from tocsin.pipelines.triage.triage import Triage


class Board:
    """A `Triage` with a clock, and with all that it has saved and published."""

    def __init__(self, finder):
        self.finder, self.triage, self.changes = finder, Triage(finder), Changes()
        self.now = 1_800_000_000.0

    def add(self, *records):
        records = (msgspec.convert(record, Record) for record in records)
        return [self.triage.add(record, self.now, self.changes) for record in records]

    def delete(self, post):
        return self.triage.delete(post, self.now, self.changes)

    def case(self, post):
        return self.triage.case_with(post)

    def act(self, post, action, responder="North desk", **labels):
        action = Action(action, responder, labels)
        self.triage.put(self.triage.propose(self.case(post), action, self.now, self.changes))
        return self.case(post)

    def queue(self, **filters):
        query, columns = Query(**filters), self.triage.columns
        slots = ranked(columns, select(columns, query), query.order, self.now, query.limit)
        return [columns.cases[slot].lead.id for slot in slots]

    def published(self, outlet):
        messages = self.changes.messages.items()
        return {key: value and json.loads(value) for (to, key), value in messages if to == outlet}

    def restart(self):
        self.triage = Triage(self.finder)
        self.triage.restore({key: row for key, row in self.changes.rows.items() if row})


@pytest.fixture(scope="session")
def finder():
    return PlaceFinder(load_gazetteer())


@pytest.fixture(scope="session")
def new_board(finder):
    return lambda: Board(finder)


@pytest.fixture
def board(new_board):
    return new_board()
