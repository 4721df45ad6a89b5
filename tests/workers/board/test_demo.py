import json
import signal

from support import run_tocsin, start_tocsin
from support.boards import BoardClient


def test_piped_it_ends_by_itself():
    result = run_tocsin("demo", "--mode", "fast", "--rate", 1000, "--port", 0)
    assert result.returncode == 0, result.stderr
    assert "The board is at http://127.0.0.1:" in result.stdout
    assert "intention" in result.stdout


def test_it_shows_every_feature_learns_and_stops_cleanly():
    with start_tocsin("demo", "--count", 0, "--rate", 0.01, "--port", 0) as demo:
        board = BoardClient.of(demo)
        needs = [board.get(f"cases/{case['id']}") for case in board.cases()]
        assert any(case["count"] > 1 and case["phones"] and case["matches"] for case in needs)
        assert board.get("reputation")["alerts"][0]["entity"] == "Zentavo Bank"

        def post():
            return json.loads(
                board.ask("api/posts", {"text": "We need water and food in Sinton"})[1]
            )

        before = post()
        assert board.act({"id": before["case"]}, "correct", aid="none")[0] == 200
        demo.wait_for(lambda: board.get("status")["learnt"] == 1, "the correction to be learnt")
        assert post()["need_score"] < before["need_score"]
        assert demo.stop(signal.SIGINT) == 0
        assert "Traceback" not in demo.log
