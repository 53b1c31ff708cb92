"""Analysing and exploring, in the demo's workspace."""

import csv
import re
import shutil

import polars as pl
import pytest
from browsing import (
    NAME,
    downloaded,
    follow,
    go,
    inspect,
    needs_a_browser,
    press,
    site_at,
    touch,
    visit,
    visiting,
)
from playwright.sync_api import expect
from served import TOKEN

from plylake import api
from plylake.search.uci import find_program

pytestmark = needs_a_browser
on_both = pytest.mark.parametrize("page", ["laptop", "phone"], indirect=True)

OPENING = "f5d6c3d3c4f4f6f3e6e7d7g6f8f7g5h6h4g4h3h5"


@pytest.fixture(scope="module")
def site(built, tmp_path_factory):
    shutil.copytree(built, home := tmp_path_factory.mktemp("browser") / "home", symlinks=True)
    with site_at(home, is_phone=True) as site:
        yield site


@pytest.fixture
def page(site, request):
    with visiting(site, is_phone=getattr(request, "param", "phone") == "phone") as page:
        yield page


def post(page, path, **body):
    answer = page.request.post(path, data=body, headers={"authorization": f"Bearer {TOKEN}"})
    assert answer.ok, answer.text()
    return answer.json()


def analyse(page, game, text):
    go(page, "#/analyse")
    page.get_by_label("Game").select_option(game)
    page.get_by_label("Moves or PGN").fill(text)
    press(page, "Analyse")


def set_up(page, game):
    go(page, "#/analyse/position")
    page.get_by_label("Game").select_option(game)
    page.wait_for_selector(f".board.{game}")


def find(page, name):
    page.get_by_label("Player", exact=True).fill(name)
    with page.expect_response(re.compile("games.*player=")):
        press(page, "Find")


def comes_back(page, section, check):
    page.reload()
    for come_back in (page.go_back, lambda: follow(page, section)):
        check()
        visit(page, "Watch")
        come_back()
    check()


@on_both
def test_a_pasted_game_has_the_apis_ratings_and_losses_and_leads_to_its_worst_moves(page, site):
    analyse(page, "othello", OPENING)
    expect(page.locator(".seat h2")).to_have_text(["Black", "White"])
    (file := site.home.parent / "game.txt").write_text(OPENING)
    told = post(page, "/v1/othello/estimates", games=[{"moves": OPENING}])["players"]
    rated = api.estimate("othello", file, home=site.home)
    for card, player, own in zip(page.locator(".seat").all(), told, rated, strict=True):
        shown = re.search(r"(\d+)\s+90% likely from (\d+) to (\d+)", card.inner_text()).groups()
        figures = [player[each] for each in ("rating", "low", "high")]
        assert list(map(int, shown)) == pytest.approx(figures, abs=0.5)
        expect(card).to_contain_text(f"Loses {own.features['mean_loss']:.3g} discs a move,")
        assert not re.search("log|_|“", card.text_content())
    inspect(page, "review")
    worst = page.locator(".seat .link").first
    number, move, better = re.match(r"Move (\d+): (\w+),.* is (\w+)", worst.inner_text()).groups()
    touch(worst)

    def check():
        expect(page.locator(".turn")).to_contain_text(f"Move {number}, Black: {move}")
        expect(page.get_by_label("Moves or PGN")).to_have_value(OPENING)

    check()
    expect(page.locator(".better")).to_be_in_viewport()
    expect(page.locator(".legend")).to_contain_text("The move playedA better move")
    inspect(page, "review+")
    comes_back(page, "Analyse", check)
    press(page, "Ask about this position")
    best = page.locator("[role=status] .card h2")
    expect(best).to_contain_text("Best for Black")
    assert best.inner_text().endswith(better) != page.get_by_role("note").is_visible()
    inspect(page, "position")


def test_a_search_that_differs_from_the_review_says_why(page):
    found = post(page, "/app/connect_four/advice", board={"cells": "-" * 21 + "XO-----" * 3})
    worst_first = found | {"moves": found["moves"][::-1]}
    analyse(page, "connect_four", "121212 3")
    press(page, "End")
    press(page, "Back")
    page.route("**/advice", lambda route: route.fulfill(json=worst_first))
    press(page, "Ask about this position")
    expect(page.get_by_role("note")).to_contain_text(re.compile("chose column 1.*goes by the"))


def test_a_rating_stands_beside_the_one_that_the_record_states(page):
    moves = "1. e4 {[%eval 0.2]} f6 {[%eval 1.7]} 2. d4 {[%eval 1.6]} g5 {[%eval #1]} 3. Qh5# 1-0"
    analyse(page, "chess", f'[White "Ann"]\n[Black "Bob"]\n[WhiteElo "1834"]\n\n{moves}')
    expect(page.locator(".seat").first).to_contain_text(re.compile(r"Ann.*likely.*states 1834\."))
    expect(page.locator(".seat").last).to_contain_text("Move 2: g5")
    inspect(page, "chess+")
    page.get_by_label("Game").select_option("othello")
    page.get_by_label("Moves or PGN").fill("f5")
    page.reload()
    expect(page.get_by_label("Game")).to_have_value("othello")
    expect(page.get_by_label("Moves or PGN")).to_have_value("f5")


def test_an_illegal_move_is_named_and_the_earlier_analysis_goes(page):
    analyse(page, "othello", "f5d6")
    page.wait_for_selector(".seat")
    analyse(page, "othello", "f5d6a1")
    expect(page.get_by_role("alert")).to_contain_text("move 3 (a1) is illegal")
    expect(page.locator(".seat")).to_have_count(0)


def test_a_position_is_kept_and_a_refusal_is_not(page):
    set_up(page, "othello")
    for square in ("d3", "d4", "d4"):
        touch(page.get_by_role("button", name=square))
    page.get_by_label("To move").select_option("White")
    press(page, "Find the best move")
    moves = page.locator("tbody td:first-child")
    comes_back(page, "Analyse", lambda: expect(page.locator(".stone.seat0")).to_have_count(4))
    press(page, "Find the best move")
    expect(moves).to_have_count(3)
    assert set(moves.all_inner_texts()) == {"c3", "e3", "c5"}
    set_up(page, "connect_four")
    touch(page.locator(".cell").first)
    press(page, "Find the best move")
    expect(page.get_by_role("alert")).to_contain_text("nothing under it")
    press(page, "Reset")
    expect(page.get_by_role("alert")).to_have_count(1)
    expect(page.locator("#alert")).to_be_empty()


def test_a_question_waits_for_the_board_that_is_loading(page):
    set_up(page, "othello")
    held = []
    page.route("**/connect_four/start", lambda route: held.append(route))
    with page.expect_request("**/start"):
        page.get_by_label("Game").select_option("connect_four")
    press(page, "Find the best move")
    expect(page.locator(".board")).to_have_count(0)
    held[0].continue_()
    expect(page.locator(".card h2")).to_contain_text("Best for Red: column")


def test_a_king_that_is_put_back_may_castle_and_being_mated_is_said(page):
    set_up(page, "chess")
    page.get_by_label("Piece").select_option("white king")
    for rights in (" w kq ", " w KQkq "):
        touch(page.get_by_role("button", name="e1"))
        expect(page.get_by_label("FEN")).to_have_value(re.compile(rights))
    try:
        find_program()
    except api.PlylakeError:
        pytest.skip("there is no chess engine")
    page.get_by_label("FEN").fill("7k/8/6K1/8/8/8/8/R7 b - - 0 1")
    page.keyboard.press("Tab")
    press(page, "Find the best move")
    expect(page.locator("tbody td").nth(1)).to_have_text("is mated in 1")


@on_both
def test_a_player_is_found_by_parts_of_a_kept_name_and_has_a_page(page):
    games = [
        {
            "id": day,
            "played_at": f"2024-03-{day:02}T12:00:00",
            "mode": "blitz" if day <= 3 else "rapid",
            "seats": [{"player": NAME, "score": int(day > 1)}, {"player": "Cy"}],
        }
        for day in range(1, 28)
    ]
    post(page, "/v1/chess/games", games=games, source="club", keep_names=True)
    visit(page, "Explore")
    find(page, "eva ONERR")
    found = page.locator(".found li")
    comes_back(
        page, "Explore", lambda: expect(found).to_have_text([f"{NAME} 27 games of Chess, in club"])
    )
    expect(page.get_by_label("Source")).to_have_value("/")
    inspect(page, "search")
    touch(found.get_by_role("link"))
    heading, results = page.get_by_role("heading", level=1), page.locator("td strong")
    expect(results).to_have_text(["Won"] * 25)
    inspect(page, "player")
    page.get_by_label("Mode").select_option("blitz")
    expect(page.locator("figcaption")).to_have_text(re.compile("went from.*03-01.*2024-03-03"))
    press(page, "Earlier")
    expect(results).to_have_text(["Won", "Lost"])
    follow(page, "Cy")
    expect(heading).to_have_text("Cy")
    page.go_back()
    page.reload()
    expect(results).to_have_text(["Won", "Lost"])
    expect(page.get_by_label("Mode")).to_have_value("blitz")
    assert page.locator("main img").count() == 0
    go(page, "#/player/chess/club/7")
    expect(page.get_by_role("alert")).to_contain_text("no player with the id 7")


def test_the_search_does_not_confirm_a_name_that_was_not_kept(page):
    visit(page, "Explore")
    for name in ("Person 7", "Nobody 7"):
        find(page, name)
        expect(page.get_by_role("status")).to_contain_text("No stored name has those words")


@on_both
def test_a_game_of_wthor_has_only_its_year_and_every_player_a_page(page):
    go(page, "#/explore/?game=othello&source=wthor")
    row = page.locator("tbody tr").first
    expect(row.locator("td").nth(4)).to_have_text("2020")
    expect(row.locator(".names a").last).to_be_in_viewport(ratio=1)
    inspect(page, "games")
    touch(row.locator(".names a").first)
    expect(page.locator("tbody td").first).to_have_text("2020")
    assert "07-01" not in page.locator("main").text_content()
    go(page, "#/explore/?game=othello&source=quick")
    touch(row.locator(".names a").first)
    expect(page.locator(".card")).to_contain_text("as measured")
    inspect(page, "agent")
    name = page.get_by_role("heading", level=1).inner_text()
    follow(page, "See its games")
    expect(row).to_contain_text(name)
    expect(page.locator("tbody tr").filter(has_not_text=name)).to_have_count(0)


@on_both
def test_sql_has_its_tables_a_chart_and_downloads(page, site):
    go(page, "#/explore/sql")
    seats = page.locator(".schema details").filter(has=page.get_by_text("seats", exact=True)).first
    touch(seats.locator("summary"))
    expect(seats).to_contain_text("from 0 for a loss to 1 for a win")
    query = "select '=' || source as source, count(*) as n_seats from seats group by 1 order by 2"
    page.get_by_label("Query").fill(query)
    comes_back(page, "Explore", lambda: expect(page.get_by_label("Query")).to_have_value(query))
    press(page, "Run")
    expect(page.locator("figcaption")).to_contain_text(
        re.compile("highest n seats is .* is =quick")
    )
    inspect(page, "sql+")
    page.get_by_label("Query").fill(
        "select range as n, '=x' as text, n * n as square from range(1500)"
    )
    page.keyboard.press("Control+Enter")
    expect(page.locator(".chart polyline")).to_be_attached()
    inspect(page, "sql-line")
    files = [downloaded(page, site, kind) for kind in ("CSV", "Parquet")]
    assert list(csv.reader(files[0].read_text("utf-8-sig").splitlines()))[1500][:2] == [
        "1499",
        "'=x",
    ]
    assert pl.read_parquet(files[1]).row(1499) == (1499, "=x", 1499**2)


@on_both
def test_each_chart_says_its_conclusion_here_and_in_the_report(page, site):
    go(page, "#/explore/charts")
    page.wait_for_selector(".panels")
    for screen in ("charts+", "report+"):
        charts = page.locator("section:has(.panels)")
        assert charts.count() == charts.locator("p > strong").count() >= 5
        assert not re.search("ρ|mean_", " ".join(charts.locator("p > strong").all_inner_texts()))
        expect(page.locator("main")).to_contain_text("A tier is a sixth")
        inspect(page, screen)
        page.goto("about:blank")
        page.set_content((site.home / "report.html").read_text("utf-8"))


def test_the_api_page_gives_a_rating_as_it_stands(page):
    page.goto("/docs")
    expect(page.locator(".opblock")).to_have_count(8)
    press(page, "Authorize")
    page.locator(".modal-ux input").fill(TOKEN)
    press(page, "Apply credentials")
    press(page, "Close")
    for route in ("estimate_one_player", "record_games", "look_up_a_player"):
        block = page.locator(f".opblock[id$={route}]")
        for control in (".opblock-summary-method", ".try-out__btn", ".execute"):
            touch(block.locator(control))
        answer = block.locator(".live-responses-table")
        expect(answer).to_contain_text('"stored"' if route == "record_games" else '"rating"')
    inspect(page, "api")
