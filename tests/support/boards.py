"""Records for a board, and a client of its API."""

import json
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen


def need(id, text, **fields):
    return {"id": str(id), "text": text, "aid": "need", "need_score": 0.9} | fields


def offer(id, text, **fields):
    return {"id": str(id), "text": text, "aid": "availability", "availability_score": 0.9} | fields


class BoardClient:
    def __init__(self, address, token=None):
        self.address = address
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    @classmethod
    def of(cls, process, token=None):
        """Waits until the process's board is ready."""
        client = cls(process.wait_for_log(r"The board is at (\S+)", 120)[1], token)
        process.wait_for(lambda: client.ask("api/status")[0] == 200, "the board", 120)
        return client

    def ask(self, path, body=None, headers=None):
        """The status, the body as text and the headers."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"} | self.headers | (headers or {})
        try:
            response = urlopen(Request(self.address + path, data, headers), timeout=30)
        except HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode(), response.headers

    def get(self, path, **query):
        status, body, _ = self.ask(f"api/{path}?{urlencode(query)}")
        assert status == 200, body
        return json.loads(body)

    def cases(self, **query):
        return self.get("cases", **query)["cases"]

    def act(self, case, action, responder="North desk", **labels):
        body = {"action": action, "responder": responder, "labels": labels}
        status, answer, _ = self.ask(f"api/cases/{case['id']}", body)
        return status, json.loads(answer)
