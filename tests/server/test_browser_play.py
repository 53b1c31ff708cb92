"""Playing and watching, through the controls that a person sees."""

import re
from urllib.parse import quote

import pytest
from browsing import (
    NAME,
    TOKEN,
    assert_in_sight,
    follow,
    go,
    inspect,
    needs_a_browser,
    opened,
    press,
    site_at,
    touch,
    visit,
    visiting,
)
from playwright.sync_api import expect

from plylake import api
from plylake.server.arcade.match import played_here

pytestmark = needs_a_browser

TOGETHER = ".board, .turn, .felt :is(.prompt, .die, button, select, .last-trick)"
ENDINGS = {
    "othello": r"Black has \d+ discs to White's \d+",
    "connect_four": "has four in a row|board is full",
    "four_in_a_row": "has four in a row|board is full",
    "backgammon": "has borne off every checker",
    "leduc_holdem": "folded|beats a|Both hold",
    "belote": r"(made|failed to make) the contract of .*, with \d+ points",
}
# A finished trick is held in sight. This notes for how long, and does not wait.
NO_PAUSES = """() => {
    const later = setTimeout;
    window.pauses = [];
    window.setTimeout = (work, ms) => {
        if (document.querySelectorAll(".felt[aria-busy=true] .trick .suited").length === 4)
            pauses.push(ms);
        return later(work, Math.min(ms, 1));
    };
}"""


@pytest.fixture(scope="module", params=["laptop", "phone"])
def site(request, tmp_path_factory):
    with site_at(tmp_path_factory.mktemp("browser"), is_phone=request.param == "phone") as site:
        yield site


@pytest.fixture
def page(site):
    with visiting(site) as page:
        yield page


def start(page, game, name="Bo", seat="First"):
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Game").select_option(game)
    page.get_by_label("You move").select_option(seat)
    with page.expect_response("**/tables/*") as answer:
        press(page, "Start")
    page.wait_for_selector(".felt[aria-busy=false]", state="attached")
    return answer.value.json()


def moved(page, act):
    with page.expect_response("**/moves") as answer:
        act()
    view = answer.value.json()
    page.wait_for_selector(".felt[aria-busy=false]", state="attached")
    return view


def play_a_roll(page):
    while not page.locator("[data-key=Play]:not([aria-disabled])").count():
        touch(page.locator("button.point").first)
        touch(page.locator(".target, [data-key='Bear off']").first)
    press(page, "Play")


def choose(page, game):
    if game == "backgammon":
        return play_a_roll(page)
    if game == "belote" and page.get_by_label("Points to bid").count():
        is_opening = page.get_by_label("Points to bid").input_value() == "80"
        return press(page, "Bid in spades" if is_opening else "Pass")
    return touch(page.locator(".legal, .felt [data-default]:not(.cell)").first)


def games_by(site, name):
    query = "select count(*) from seats where player_id = player_id('play', ?)"
    return api.sql(query, [name], home=site.home).item()


def test_the_first_page_says_what_it_is_for_and_offers_three_things(page):
    follow(page, "plylake")
    expect(page.get_by_role("heading", level=1)).to_contain_text("how strong a player is")
    offers = ["Play and be rated", "Paste a game", "Explore the lake"]
    expect(page.locator("main a h2")).to_have_text(offers)
    inspect(page, "first")
    touch(page.locator("main a").first)
    opponents = page.get_by_label("Opponent").locator("option")
    expect(opponents.first).to_have_text(re.compile(r"Level 1 of 8, very weak \(Elo \d+\)"))
    expect(opponents.last).to_contain_text("very strong")
    inspect(page, "lobby")


@pytest.mark.parametrize("game", played_here())
def test_a_game_is_played_to_its_end_with_all_that_it_needs_in_sight(page, game):
    page.evaluate(NO_PAUSES)
    view, turn, turns = start(page, game, seat="Second"), page.locator(".turn"), 0
    while not view["is_over"]:
        expect(turn).to_contain_text("Your turn")
        assert_in_sight(page, TOGETHER)
        last = view["frames"][-1]["last"]
        if not last["is_forced"] and game != "belote":
            assert page.locator(".played, .played-from, .played-to, .said").count() > 0
        if (turns := turns + 1) in (1, 5):
            inspect(page, f"{game}-{turns}")
        view = moved(page, lambda: choose(page, game))
    expect(turn).to_contain_text(re.compile(r"(wins?( by \d+ \w+)?|a draw)\. "))
    expect(turn).to_contain_text(re.compile(ENDINGS[game]))
    payoff = view["frames"][-1]["payoffs"][view["seat"]]
    assert bool(re.search(r"^You( and your partner)? win", turn.inner_text())) == (payoff > 0)
    assert abs(int(page.inner_text(".rating")) - view["reading"]["estimate"]["rating"]) <= 0.5
    inspect(page, f"{game}-end")
    follow(page, "Analyse this game")
    expect(page.locator(".seat .rating").nth(1)).to_be_visible()
    inspect(page, f"{game}-review")


def test_othello_is_played_by_keyboard_and_found_in_the_lake(page, site, tmp_path):
    page.get_by_label("Store my name").check()
    view, played = start(page, "othello", NAME), []
    while not view["is_over"]:
        keys = (page.locator(x).first.get_attribute("data-key") for x in (".legal", ".cell:focus"))
        to, at = (divmod(int(key.split()[1]), 8) for key in keys)
        for steps, (on, back) in (
            (to[0] - at[0], ("Down", "Up")),
            (to[1] - at[1], ("Right", "Left")),
        ):
            for _ in range(abs(steps)):
                page.keyboard.press(f"Arrow{on if steps > 0 else back}")
        played.append(("abcdefgh"[to[1]] + str(to[0] + 1),))
        view = moved(page, lambda: page.keyboard.press("Enter"))
    expect(page.get_by_role("button", name="Play again")).to_be_focused()
    query = "from moves join players using (game, source, player_id) where name = ? and move_no > 0"
    assert api.sql(f"select notation {query} order by ply", [NAME], home=site.home).rows() == played
    (file := tmp_path / "game.txt").write_text(
        " ".join(x["last"]["text"] for x in view["frames"][1:])
    )
    rated = api.estimate("othello", file, home=site.home)[0]
    assert abs(int(page.inner_text(".rating")) - rated.rating) <= 0.5
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    found = page.request.get(f"/v1/othello/players/{quote(NAME)}", headers=bearer)
    assert (found.status, found.json()["source"]) == (200, "play")
    follow(page, "Your page")
    expect(page.get_by_role("heading", level=1)).to_have_text(NAME)
    assert page.locator("main img").count() == 0


def test_waiting_shows_as_waiting_with_the_move_already_on_the_board(page):
    start(page, "connect_four")
    held = []
    page.route("**/moves", lambda route: held.append(route))
    touch(page.locator(".legal").first)
    expect(page.locator(".turn .waiting")).to_have_text("Your opponent is thinking…")
    expect(page.locator(".stone")).to_have_count(1)
    moved(page, lambda: held[0].continue_())
    expect(page.locator(".stone")).to_have_count(2)


def test_a_checker_goes_where_it_is_put_and_the_turn_waits_for_play(page):
    view = start(page, "backgammon")
    point = lambda number: page.get_by_label(re.compile(f"^point {number}:"))  # noqa: E731
    high, low = divmod(view["frames"][-1]["board"]["roll"], 10)
    for die in (high, low):
        touch(point(8))
        expect(page.locator(".prompt")).to_contain_text("grey dot")
        before = view["frames"][-1]["board"]["checkers"][0][8 - die]
        touch(point(8 - die))
        expect(point(8 - die)).to_have_accessible_name(f"point {8 - die}: {before + 1} White")
        press(page, "Undo")
    touch(point(13))
    inspect(page, "backgammon-held")
    touch(point(13 - high - low))
    page.reload()
    expect(page.locator(".prompt")).to_contain_text("Press Play")
    frames = moved(page, lambda: press(page, "Play"))["frames"]
    assert frames[len(view["frames"])]["last"]["text"].endswith(f" 13/{13 - high - low}")


def test_start_stays_in_its_place_while_another_games_opponents_load(page):
    button = page.get_by_role("button", name="Start", exact=True)
    before = button.bounding_box()
    page.evaluate("() => { window.fetch = () => new Promise(() => {}); }")
    page.get_by_label("Game").select_option("connect_four")
    expect(page.get_by_label("Opponent").locator("option")).to_have_count(0)
    assert button.bounding_box() == pytest.approx(before, abs=1)


def test_resigning_asks_first_and_only_ever_ends_the_game_that_is_shown(page, site):
    def resign(tab, answer="Yes, resign"):
        press(tab, "Resign")
        press(tab, answer)

    start(page, "othello", "Quitter", "Second")
    resign(page)
    expect(page.locator(".turn")).to_contain_text("nothing is stored")
    press(page, "Play again")
    moved(page, lambda: choose(page, "othello"))
    resign(page, "Play on")
    stale = opened(page.context, site)
    follow(stale, "Go back to it")
    expect(stale.locator(".turn")).to_contain_text("Your turn")
    assert games_by(site, "Quitter") == 0
    page.bring_to_front()
    resign(page)
    expect(page.locator(".turn")).to_contain_text("Your opponent wins. You resigned.")
    press(page, "Play again")
    moved(page, lambda: choose(page, "othello"))
    stale.bring_to_front()
    resign(stale)
    expect(stale.get_by_role("alert")).to_contain_text("another tab")
    expect(stale.locator(".turn")).to_contain_text("Your turn")
    assert games_by(site, "Quitter") == 1


def test_leduc_offers_check_and_bet_until_there_is_a_bet(page):
    start(page, "leduc_holdem")
    expect(page.locator(".felt button")).to_have_text(["Check", "Bet"])
    moved(page, lambda: press(page, "Bet"))
    expect(page.locator(".turn")).to_contain_text("You: bet.")
    go(page, "#/analyse")
    page.get_by_label("Game").select_option("leduc_holdem")
    page.get_by_label("Moves or PGN").fill("KJQ bet fold")
    press(page, "Analyse")
    press(page, "End")
    expect(page.locator(".turn")).to_have_text("First wins by 1 chip. Second folded.")
    expect(page.get_by_role("img", name="Public: not dealt")).to_be_visible()


def test_belote_holds_each_trick_shows_the_last_and_keeps_the_keyboard(page):
    page.evaluate(NO_PAUSES)
    view, finished = start(page, "belote"), 0
    while not view["frames"][-1]["board"]["is_playing"]:
        view = moved(page, lambda: choose(page, "belote"))
    page.locator(".felt [data-default]").first.focus()
    while not view["is_over"]:
        assert page.locator(".hand:not(.near) .suited:not(.down)").count() == 0
        seen, view = len(view["frames"]), moved(page, lambda: page.keyboard.press("Enter"))
        finished += sum(len(each["board"]["trick"]) == 4 for each in view["frames"][seen:-1])
        expect(page.locator(".felt [data-default]:focus")).to_have_count(1)
        if trick := view["frames"][-1]["board"]["last_trick"]:
            expect(page.locator(".last-trick .suited")).to_have_count(4)
            assert page.locator(".last-trick").inner_text().count("to " + "NESW"[trick["winner"]])
    assert sum(each >= 1500 for each in page.evaluate("pauses")) == finished > 0
    boxes = [each.bounding_box() for each in page.locator(".trick .suited").all()]
    assert len({(box["x"], box["y"]) for box in boxes}) == 4


def test_a_game_in_progress_outlasts_back_a_reload_and_other_pages(page):
    start(page, "othello")
    moved(page, lambda: choose(page, "othello"))
    for leave_and_return in (
        page.reload,
        lambda: (visit(page, "Explore"), follow(page, "Play")),
        lambda: (follow(page, "Change game or opponent"), follow(page, "Go back to it")),
        lambda: (visit(page, "Watch"), page.go_back()),
    ):
        leave_and_return()
        expect(page.locator(".stone")).to_have_count(6)


def test_watching_pauses_steps_and_goes_on_after_a_reload(page):
    visit(page, "Watch")
    page.get_by_label("Game").select_option("othello")
    page.get_by_label("Pace").select_option("Fast")
    press(page, "Start")
    expect(page.locator(".chart")).to_have_count(2)
    page.get_by_label("Pace").select_option("Slow")  # so that the game cannot end meanwhile
    press(page, "Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    ply = int(page.get_by_role("status").inner_text().split()[1].rstrip(","))
    press(page, "Step")
    expect(page.get_by_role("status")).to_contain_text(f"Move {ply + 1},")
    page.reload()
    expect(page.get_by_role("status")).to_contain_text(f"Move {ply + 1},")
    inspect(page, "watch")
    assert_in_sight(page, ".board, .turn, .stage button")
