"""The web app in headless Chromium, against a server that has a token."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from served import TOKEN, running

from plylake import api

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
NAME = "<img src=x onerror=alert(1)> & Éva"
PATIENCE = 180_000  # milliseconds, which a first run may spend compiling

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    home = tmp_path_factory.mktemp("browser")
    with running(home, PLYLAKE_TOKEN=TOKEN) as (address, _), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])
        yield browser, address, home


@pytest.fixture
def page(site):
    """On a phone. No script may fail, and nothing may be asked of another address."""
    browser, address, _ = site
    size, faults = {"width": 360, "height": 700}, []
    with browser.new_context(base_url=address, viewport=size, reduced_motion="reduce") as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda x: x.url.startswith((address, "data:")) or faults.append(x.url))
        page.goto("/")
        page.get_by_label("This server needs its token").fill(TOKEN)
        page.keyboard.press("Enter")
        page.wait_for_selector("optgroup", state="attached")
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def start(page, game):
    page.get_by_label("Game").select_option(game)
    page.wait_for_selector("optgroup", state="attached")
    press(page, "Start")


def moved(page, act):
    """The board is marked first, since the status before a move may hold the same words."""
    page.locator(".columns [aria-busy=false]").evaluate("board => board.ariaBusy = true")
    with page.expect_response("**/moves") as answer:
        act()
    last = answer.value.json()["frames"][-1]
    page.wait_for_selector(".columns [aria-busy=false]")
    expect(page.get_by_role("status")).to_contain_text(last["last"]["text"])
    return last


def test_a_whole_game_is_played_by_keyboard_and_found_in_the_lake(page, site, tmp_path):
    page.get_by_label("Your name").fill(NAME)
    page.get_by_label("Store my name").check()
    start(page, "othello")
    page.wait_for_selector(".cell:focus")
    frame, played = {"payoffs": None}, []
    while not frame["payoffs"]:
        keys = (page.locator(x).first.get_attribute("data-key") for x in (".legal", ".cell:focus"))
        to, at = (divmod(int(key.split()[1]), 8) for key in keys)
        for steps, (on, back) in (
            (to[0] - at[0], ("Down", "Up")),
            (to[1] - at[1], ("Right", "Left")),
        ):
            for _ in range(abs(steps)):
                page.keyboard.press(f"Arrow{on if steps > 0 else back}")
        played.append(("abcdefgh"[to[1]] + str(to[0] + 1),))
        frame = moved(page, lambda: page.keyboard.press("Enter"))
    expect(page.get_by_role("button", name="Play again")).to_be_focused()
    expect(page.get_by_role("heading", level=1)).to_contain_text(NAME)
    query = "from moves join players using (game, source, player_id) where name = ? and move_no > 0"
    assert api.sql(f"select notation {query} order by ply", [NAME], home=site[2]).rows() == played
    moves = api.sql("select notation from moves where game = 'othello' order by ply", home=site[2])
    (file := tmp_path / "game.txt").write_text(" ".join(moves["notation"]))
    rated = api.estimate("othello", file, home=site[2])[0]
    assert abs(int(page.inner_text(".rating")) - rated.rating) <= 0.5

    page.get_by_role("link", name="Explore").click()
    page.get_by_role("row").filter(has_text=NAME).get_by_role("link", name=NAME).click()
    page.get_by_role("row").get_by_role("link", name="Analyse").click()
    expect(page.locator(".card")).to_contain_text(NAME)
    press(page, "End")
    expect(page.get_by_role("status")).to_contain_text("wins" if frame["payoffs"][0] else "draw")
    page.goto("/#/explore/sql")
    page.get_by_label("Query").fill("select name from players")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("table")).to_contain_text(NAME)
    assert page.locator("main img").count() == 0


def test_a_backgammon_turn_is_entered_a_checker_at_a_time(page):
    page.get_by_label("Your name").fill("Bo")
    start(page, "backgammon")
    play, points = page.locator("[data-key=Play]"), page.locator("button.point")
    expect(play).to_be_disabled()
    while points.count():
        points.first.click()
    chosen = page.locator("[data-key=plays] option:checked").inner_text()
    # The status has only the last four turns, and the dice may leave no move for several.
    with page.expect_response("**/moves") as answer:
        moved(page, play.click)
    view = answer.value.json()
    turns = [frame["last"] for frame in view["frames"][1:]]
    assert chosen in [each["text"] for each in turns if each["seat"] == view["seat"]]
    if chosen in [each["text"] for each in turns[-4:] if each["seat"] == view["seat"]]:
        expect(page.get_by_role("status")).to_contain_text(f"You: {chosen}.")


def test_a_deal_of_belote_is_bid_and_played_with_one_hand_in_sight(page):
    page.get_by_label("Your name").fill("Bo")
    start(page, "belote")
    frame = moved(page, lambda: press(page, "80 spades"))
    while not frame["payoffs"]:
        assert page.locator(".hand:not(.near) .suited:not(.down)").count() == 0
        frame = moved(page, page.locator(".columns [data-default]").first.click)
    expect(page.get_by_role("status")).to_contain_text(f"by {abs(frame['payoffs'][0]):.0f} point")
    trick = [each.bounding_box() for each in page.locator(".trick .suited").all()]
    assert len({(box["x"], box["y"]) for box in trick}) == 4


def test_watching_pauses_and_steps(page):
    page.get_by_role("link", name="Watch").click()
    page.get_by_label("Pace").select_option("Fast")
    start(page, "othello")
    expect(page.locator(".rating")).to_have_count(2)
    page.get_by_label("Pace").select_option("Slow")  # so that the game cannot end meanwhile
    press(page, "Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    ply = int(page.get_by_role("status").inner_text().split()[1].rstrip(","))
    press(page, "Step")
    expect(page.get_by_role("status")).to_contain_text(f"Move {ply + 1},")


def test_a_position_is_set_up_and_a_wrong_game_refused(page):
    page.goto("/#/analyse")
    page.get_by_label("Moves or PGN").fill("f5a1")
    press(page, "Analyse")
    expect(page.get_by_role("alert")).to_contain_text("(a1) is illegal")
    page.get_by_role("link", name="A position").click()
    page.get_by_role("button", name="d3").click()
    page.get_by_role("button", name="d4").click(click_count=2)
    page.get_by_label("To move").select_option("White")
    press(page, "Ask the search")
    expect(page.locator("tbody td:first-child")).to_have_count(3)
    assert set(page.locator("tbody td:first-child").all_inner_texts()) == {"c3", "e3", "c5"}


def test_a_players_page_is_found_by_name_and_survives_reload_and_back(page):
    games = [
        {
            "id": day,
            "played_at": f"2024-03-{day:02}T12:00:00",
            "mode": "blitz" if day <= 3 else "rapid",
            "seats": [{"player": NAME, "score": int(day > 1)}, {"player": "Cy"}],
        }
        for day in range(1, 28)
    ]
    stored = page.request.post(
        "/v1/chess/games",
        data={"games": games, "source": "club", "keep_names": True},
        headers={"authorization": f"Bearer {TOKEN}"},
    )
    assert stored.ok, stored.text()
    page.get_by_role("link", name="Explore").click()
    page.get_by_label("Source").select_option("chess/club")
    page.get_by_label("Player", exact=True).fill(NAME)
    press(page, "Find")
    page.locator(".offer").filter(has_text="27 games").get_by_role("link").click()
    heading, results = page.get_by_role("heading", level=1), page.locator("td strong")
    expect(results).to_have_text(["Won"] * 25)
    page.get_by_label("Mode").select_option("blitz")
    expect(page.get_by_role("img")).to_have_accessible_name(re.compile("03-01.*2024-03-03"))
    press(page, "Earlier")
    expect(results).to_have_text(["Won", "Lost"])
    page.get_by_role("link", name="Cy").first.click()
    expect(heading).to_have_text("Cy")
    page.go_back()
    page.reload()
    expect(heading).to_have_text(NAME)
    expect(results).to_have_text(["Won", "Lost"])
    expect(page.get_by_label("Mode")).to_have_value("blitz")
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    page.go_back()
    expect(page.locator(".offer")).to_contain_text(NAME)
    page.goto("/#/player/chess/club/7")
    expect(page.get_by_role("alert")).to_contain_text("no player with the id 7")


def test_the_openapi_page_draws_with_no_network(page):
    page.goto("/docs")
    expect(page.locator(".opblock")).to_have_count(8)
