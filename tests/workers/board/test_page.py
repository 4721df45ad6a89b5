"""The page in real Chromium."""

import time

import pytest
from selenium.webdriver import ActionChains, Keys
from support import start_tocsin, wait_for
from support.boards import BoardClient, need, offer
from support.browser import chromium, resize
from tocsin.pipelines.triage.times import spell

PLEA = "Six of us stuck on the roof in Rockport, we need a boat. Call 361-555-0142"
MARKUP = '<img src=x onerror="document.title=1"><b>need</b> &lt;water&gt;'


class Page:
    def __init__(self, browser):
        self.browser = browser

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((n) => n.innerText)"
        return self.browser.execute_script(script, selector)

    def shows(self, selector, text):
        wait_for(
            lambda: any(text in each for each in self.texts(selector)),
            f"{text!r} in {selector}",
            20,
        )

    def rows(self, count):
        wait_for(lambda: len(self.texts("#queue li")) == count, f"{count} rows", 20)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    resize(browser, 1280, 800)
    browser.get_log("browser")
    yield Page(browser)
    browser.get("about:blank")


def test_a_responder_works_through_a_case(page, served):
    page.browser.get(served.address)
    page.shows("#no-cases", "No open needs")
    served.add(
        need(1, PLEA, urgent=True, resources=["rescue"], url="https://example.com/1"),
        need(2, f"RT @a: {PLEA}"),
        need(3, "We need blankets in Sinton"),
        offer(4, "I have a boat in Aransas Pass", resources=["rescue"]),
    )
    for part in ("Rockport", "361-555-0142", "1 more post", "Flagged for", "km away"):
        page.shows("#case", part)
    assert page.find("#case dd a[target]").get_attribute("href") == "https://example.com/1"
    page.press("c")
    page.shows("#queue", "Claimed by you")
    page.press("1", "2")
    wait_for(lambda: len(served.feedback) == 2, "two corrections")
    assert served.feedback[1] == {"id": "1", "text": PLEA, "resources": ["water", "food", "rescue"]}
    page.press("r")
    page.rows(1)
    page.find("#toast button").click()
    page.rows(2)
    page.press("j")
    page.shows("#case blockquote", "blankets")
    page.press("/", "rockport")
    page.rows(1)
    assert [entry for entry in page.browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def test_another_responders_changes_and_deletions_appear(page, served):
    served.add(need(1, PLEA))
    page.browser.get(served.address)
    page.shows("#case", "Rockport")
    served.act(served.cases()[0], "claim", "South desk")
    page.shows("#case", "Claimed by South desk")
    served.add({"id": "1", "deleted": True})
    page.shows("#case", "deleted this post")
    page.rows(0)
    assert "Rockport" not in page.browser.page_source
    served.stop()
    page.shows("#trouble", "out of date")


def test_text_stays_text(page, served):
    served.add(need(1, MARKUP, url="javascript:alert(1)", resources=["<b>x"]))
    served.act(served.cases()[0], "claim", "<b>desk</b>")
    served.mention([{"id": "1", "text": MARKUP, "entities": [MARKUP]}])
    page.browser.get(served.address)
    page.shows("#case blockquote", MARKUP)
    page.find('a[href="#reputation"]').click()
    page.shows("figcaption", MARKUP)
    page.find(".bars button:last-child").click()
    page.shows("#window li", MARKUP)
    assert page.texts("main img, main b, main a") == []


def test_a_spike_leads_to_its_posts(page, served):
    now, watched = time.time(), {"entities": ["Zentavo"]}
    calm = [
        {"id": str(n), "text": "fine", "created_at": spell(now - 20 * n), "sentiment": "neutral"}
        for n in range(90)
    ]
    angry = [{"id": f"a{n}", "text": "awful", "sentiment": "negative"} for n in range(20)]
    served.mention([mention | watched for mention in calm + angry])
    page.browser.get(served.address + "#reputation")
    page.shows("#alerts", "20 negative posts")
    page.shows("#window li", "awful")
    page.find(".bars .spike").send_keys(Keys.ARROW_LEFT)
    wait_for(lambda: "awful" not in page.texts("#window")[0], "the window before")


def test_a_phone_signs_in_opens_a_case_and_exports(page, serve_board, tmp_path):
    board = serve_board("long-enough")
    board.add(need(1, f"{PLEA} {'w' * 300}", resources=["water", "food", "rescue"], urgent=True))
    resize(page.browser, 340, 700)
    saving = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
    page.browser.get(board.address)
    wait_for(page.find("#sign-in").is_displayed, "the sign-in")
    page.press("long-enough", Keys.ENTER)
    page.rows(1)
    page.find("#queue button").click()
    wait_for(page.find("#case").is_displayed, "the case")
    overflow = "return [document.documentElement, arguments[0]].map((n) => n.scrollWidth)"
    assert max(page.browser.execute_script(overflow, page.find("#case"))) <= 340
    page.press(Keys.ESCAPE)
    page.find("#export").click()
    (saved,) = wait_for(lambda: list(tmp_path.glob("*.csv")), "the download")
    assert PLEA in saved.read_text(encoding="utf-8-sig")


def test_the_demo_learns_a_need_that_the_model_missed(page):
    with start_tocsin("demo", "--mode", "fast", "--count", 0, "--rate", 0.01, "--port", 0) as demo:
        page.browser.get(BoardClient.of(demo).address)
        wait_for(page.find("#compose").is_displayed, "the box")
        page.find("#compose input").send_keys("Good morning, everyone", Keys.ENTER)
        page.shows("#toast", "neither")
        page.find("#toast button").click()
        page.shows("#case", "Good morning, everyone")
        page.shows("#learnt", "1 correction")
        resize(page.browser, 340, 700)
        assert page.find("nav").get_property("scrollWidth") <= 340
