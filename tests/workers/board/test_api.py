from concurrent.futures import ThreadPoolExecutor

import pytest
from support.boards import BoardClient, need
from tocsin.models.errors import InputError
from tocsin.workers.board.guards import check_settings
from tocsin.workers.board.settings import WebSettings

CLAIM = {"action": "claim", "responder": "North desk"}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "board.example"])
def test_any_address_but_loopback_needs_a_token(host):
    with pytest.raises(InputError, match="needs a token"):
        check_settings(WebSettings(host))
    check_settings(WebSettings(host, token="long-enough"))


def test_with_a_token_no_data_is_served_without_it(serve_board):
    board = serve_board("long-enough")
    for path in ("status", "cases", "cases.csv", "places", "reputation"):
        assert board.ask(f"api/{path}")[0] == 200
        assert BoardClient(board.address).ask(f"api/{path}")[0] == 401
        assert BoardClient(board.address, "wrong-tokén").ask(f"api/{path}")[0] == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_other_sites_cannot_write(served, headers, status):
    served.add(need(1, "We need water"))
    assert served.ask(f"api/cases/{served.cases()[0]['id']}", CLAIM, headers)[0] == status
    assert served.cases()[0]["status"] == "open"


def test_a_foreign_host_name_cannot_read(served):
    status, _, headers = served.ask("api/cases", headers={"Host": "localhost.other.example"})
    assert status == 403
    assert "default-src 'none'" in headers["Content-Security-Policy"]


def test_bad_requests_are_told_why(served):
    served.add(need(1, "We need water"), "not a record")
    case = f"api/cases/{served.cases()[0]['id']}"
    for query in ("limit=0", "resource=gold", "colour=red", "text=" + "a" * 201):
        assert served.ask(f"api/cases?{query}")[0] == 400
    for body in (b"{", {"action": "burn", "responder": "a"}, CLAIM | {"responder": ""}):
        assert served.ask(case, body)[0] == 400
    assert served.ask("api/cases/none", CLAIM)[0] == 404
    assert served.ask(case, b" " * 70_000)[0] == 413


def test_nobody_sees_an_action_before_it_is_saved(served):
    served.add(need(1, "We need water"))
    (case,) = served.cases()
    served.may_save.clear()
    served.saving.clear()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(served.act, case, "claim")
        assert served.saving.wait(10)
        second = pool.submit(served.act, case, "claim", "South desk")
        assert (served.cases()[0]["status"], first.done()) == ("open", False)
        served.may_save.set()
    assert (first.result()[0], second.result()[0]) == (200, 409)


def test_a_deletion_that_overtakes_its_post_still_holds(served):
    served.add({"id": "1", "deleted": True}, need(1, "We need water"))
    assert served.cases(status="all") == []


def test_pages_and_the_export_cover_every_case_once(served):
    served.add(*(need(number, f"Need water at {number}") for number in range(1100)))
    pages = [served.cases(offset=start, limit=500) for start in (0, 500, 1000)]
    assert len({case["id"] for page in pages for case in page}) == 1100
    assert len(served.ask("api/cases.csv")[1].splitlines()) == 1101
