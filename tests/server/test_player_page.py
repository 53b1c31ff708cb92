"""What the web app is told for a player's page."""

from datetime import UTC, datetime

import pytest
from helpers import WIPEOUT
from served import TOKEN, client_of, said, seats

DUELS = "{game: arena, source: club, id: id, played_at: day, seats: [{player: a, score: won}, {player: b}]}"  # noqa: E501


@pytest.fixture
def client(home):
    with client_of(home) as client:
        yield client


def duels(lake, days):
    rows = "".join(f"{number},{day},ann,bob,{number % 2}\n" for number, day in enumerate(days))
    lake.ingest(DUELS, f"id,day,a,b,won\n{rows}", keep_names=True)


def store(client, game, *games, **more):
    games = [{"id": number, **each} for number, each in enumerate(games)]
    said(client.post(f"/v1/{game}/games", json={"games": games, **more}))


def address(client, name, source="club"):
    (found,) = said(client.get(f"/app/games?source={source}&player={name}"))["players"]
    return f"/app/players/{found['game']}/{source}/{found['id']}"


def names(players):
    return [each["name"] for each in players]


def test_each_game_has_its_company_and_its_result_in_words(client, lake):
    duels(lake, [""])

    def teams(score, **own):
        ours = [{"player": "ann", **own}, {"player": "bob"}]
        sides = [(ours, "x", score), (seats("cy", None), "y", 1 - score)]
        seated = [x | {"team": team, "score": got} for side, team, got in sides for x in side]
        return {"mode": "2v2", "seats": seated}

    places = {"cy": 1, "ann": 2, "bob": 3, "di": 4}
    crowd = {"mode": "ffa", "seats": [{"player": x, "place": at} for x, at in places.items()]}
    games = [
        teams(1),
        teams(0.5),
        teams(0),
        teams(1, quit=True),
        crowd,
        {"seats": seats("ann", "di")},
    ]
    store(client, "arena", *games, keep_names=True)
    page = said(client.get(ann := address(client, "ann", "api")))
    results = ["No result", "Scored 67%", "Quit", "Lost", "Drew", "Won", "Lost"]
    assert [each["result"] for each in page["games"]] == results
    assert [each["source"] for each in page["games"][-2:]] == ["api", "club"]
    first = page["games"][-2]
    assert (names(first["teammates"]), names(first["opponents"])) == (["bob"], ["cy", None])
    assert (first["chance"], first["has_moves"]) == (pytest.approx(0.5), False)
    assert first["change"] > 0 > page["games"][2]["change"]
    assert ann.replace(ann.split("/")[-1], first["teammates"][0]["id"]) == address(
        client, "bob", "api"
    )
    assert [(x["mode"], x["games"]) for x in page["modes"]] == [("2v2", 4), ("ffa", 1), (None, 2)]
    assert (page["mode"], page["scale"]["name"]) == (None, "elo")

    page = said(client.get(f"{ann}?mode=2V2"))
    known = said(client.get("/v1/arena/players/ann?source=api&mode=2v2"))
    assert page["now"] == {name: known[name] for name in ("rating", "low", "high")}
    assert (len(page["chart"]["points"]), page["n_games"]) == (4, 7)


def test_a_duel_with_moves_is_on_the_models_scale_and_a_name_not_kept_is_not_told(client):
    store(client, "othello", {"moves": WIPEOUT, "seats": seats("ann", "bob")})
    assert said(client.get("/app/games?player=ann")) == said(client.get("/app/games?player=zed"))
    ann = said(client.get("/app/games"))["games"][0]["seats"][0]["id"]
    page = said(client.get(f"/app/players/othello/api/{ann}"))
    known = said(client.get("/v1/othello/players/ann"))
    assert (page["name"], page["scale"]["name"]) == (None, known["scale"])
    assert (page["chart"]["by_date"], page["chart"]["points"]) == (False, [page["now"] | {"x": 1}])
    assert [(each["result"], each["has_moves"]) for each in page["games"]] == [("Won", True)]


def test_a_long_career_is_thinned_and_paged(client, lake):
    duels(lake, [""] * 1510)
    page = said(client.get(f"{address(client, 'ann')}?offset=1500"))
    points = page["chart"]["points"]
    assert (len(points), points[0]["x"], points[-1]["x"]) == (301, 1, 1510)
    assert [each["result"] for each in page["games"]] == ["Won", "Lost"] * 5


@pytest.mark.parametrize(
    ("days", "last"),
    [
        (["2024-01-01", "2024-01-05", "2024-02-01"], datetime(2024, 2, 1, tzinfo=UTC)),
        (["2023-01-01"] * 3 + ["2024-01-01"] * 3, 6),
        (["2024-01-01"] * 2, 2),
        (["", "2024-01-05", "2024-02-01"], 3),
    ],
)
def test_the_chart_goes_by_date_only_where_dates_set_the_games_apart(client, lake, days, last):
    duels(lake, days)
    chart = said(client.get(address(client, "ann")))["chart"]
    assert chart["by_date"] == (by_date := isinstance(last, datetime))
    assert chart["points"][-1]["x"] == (last.timestamp() * 1000 if by_date else last)


def test_a_wrong_address_is_told_what_is_wrong(client, lake):
    duels(lake, [""])
    ann = address(client, "ann")
    for path, status, cause in [
        ("/app/players/arena/club/7", 404, "no player with the id 7"),
        ("/app/players/arena/club/ann", 422, "'ann' is not a player's id"),
        (f"/app/players/arena/club/{2**63}", 422, "is not a player's id"),
        (ann.replace("club", "pub"), 404, "arena has no source 'pub'"),
        (ann.replace("club", "*"), 422, "cannot be a source"),
        (f"{ann}?mode=blitz", 404, "no games in the mode 'blitz'"),
    ]:
        assert cause in said(client.get(path), status)["error"]
    with client_of(lake.home, TOKEN) as guarded:
        assert "token" in said(guarded.get(ann), 401)["error"]


def test_a_date_has_no_more_precision_than_its_record(client, lake):
    duels(lake, ["2024-01-05", "2024-01-06 09:30:12"])
    assert [each["played"] for each in said(client.get("/app/games"))["games"]] == [
        "2024-01-06 09:30",
        "2024-01-05",
    ]


def test_a_look_up_finds_a_player_of_the_web_app_only_if_no_other_source_has_them(client):
    def look_up(name):
        found = said(client.get(f"/v1/othello/players/{name}"))
        return found["source"], any("web app" in each for each in found["warnings"])

    rung = said(client.get("/app/othello/rungs"))[0]
    seating = {
        "game": "othello",
        "name": "ann",
        "opponent": {x: rung[x] for x in ("ladder", "name")},
    }
    view = said(client.post("/app/tables", json=seating))
    move = {"round": 1, "ply": 0, "action": view["options"][0]["action"]}
    said(client.post(f"/app/tables/{view['table']}/moves", json=move))
    said(client.post(f"/app/tables/{view['table']}/resign", json={"round": 1}))
    assert look_up("ann") == ("play", True)
    store(client, "othello", {"moves": WIPEOUT, "seats": seats("cy", "bob")}, source="site")
    assert (look_up("ann"), look_up("cy")) == (("play", True), ("site", False))
    store(client, "othello", {"moves": WIPEOUT, "seats": seats("ann", "bob")}, source="club")
    assert look_up("ann") == ("club", False)


@pytest.mark.parametrize("typed", ["bjorn", "LODZ bj", "O\u2019Neil, Bjørn", "o'neil yildiz"])
def test_a_name_is_found_however_its_letters_are_typed(client, typed):
    name = "Bjørn O'Neil Łódź Y\u0131ld\u0131z"
    store(client, "othello", {"moves": WIPEOUT, "seats": seats(name, "bob")}, keep_names=True)
    assert names(said(client.get("/app/games", params={"player": typed}))["players"]) == [name]
