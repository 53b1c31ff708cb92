"""A draft finds the players, ratings and result of a club's spreadsheet."""

import pytest
import yaml

from plylake import api

RATINGS = {"ann": 1510, "bob": 1820, "cy": 1205}
GAMES = [("ann", "bob", 1), ("bob", "cy", 0.5), ("cy", "ann", 0), ("ann", "cy", 1)]


def sheet(header, row):
    def cells(first, second, score):
        at = [1, 0.5, 0].index(score)
        return {
            **{"a": first, "b": second, "ra": RATINGS[first], "rb": RATINGS[second], "s": score},
            "pair": ["1-0", "½–½", "0:1"][at],
            "mirrored": ["0-1", "½-½", "1-0"][at],
            "colour": ["White", "Draw", "Black"][at],
            "word": ["W", "D", "L"][at],
            "number": [1, 0, 2][at],
            "goals": ["3-1", "2-2", "0-4"][at],
        }

    return "\n".join([header, *(row.format(**cells(*each)) for each in GAMES), ""])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Round No,White,Black,White Elo,Black Elo,Result", "1,{a},{b},{ra}?,{rb},{pair}"),
        ("White,Rtg,Pts.,Res.,Pts.,Black,Rtg", "{a},{ra},1,{pair},2,{b},{rb}"),
        ("player1,player2,score1,score2,x", "{a},{b},{ra},{rb},{pair}"),
        ("Weiß;Schwarz;DWZ Weiß;DWZ Schwarz;Ergebnis", "{a};{b};{ra};{rb};{pair}"),
        ("white,black,white_points,black_points,outcome", "{a},{b},{ra},{rb},{colour}"),
        ("White,Black,WElo,BElo,Score", "{a},{b},{ra},{rb},{s}"),
        ("p1,p2,p1_rating,p2_rating,winner", "{a},{b},{ra},{rb},{number}"),
        ("Home,Away,Home Grade,Away Grade,Score", "{a},{b},{ra},{rb},{goals}"),
        ("Player,Opponent,Rating,Opp Rating,Result", "{a},{b},{ra},{rb},{word}"),
        ("Name,Opponent,Colour,Elo,Opp Elo,Result", "{a},{b},Black,{ra},{rb},{mirrored}"),
    ],
    ids=range(10),
)
def test_a_draft_gives_each_player_their_rating_and_score(lake, header, row):
    file = lake.write("club.csv", sheet(header, row))
    lake.ingest(api.draft(file), file, keep_names=True)
    expected = [(a, RATINGS[a], s) for a, _, s in GAMES]
    expected += [(b, RATINGS[b], 1 - s) for _, b, s in GAMES]
    assert sorted(lake.seats("name, rating, score")) == sorted(expected)


def test_points_that_vary_from_game_to_game_stay_payoffs(lake):
    data = "player1,player2,score1,score2\nann,bob,900,2900\nann,bob,3000,800\n"
    seats = yaml.safe_load(api.draft(lake.write("arcade.csv", data)))["seats"]
    assert [each.get("payoff") for each in seats] == ["score1", "score2"]


def test_a_column_that_halves_each_game_and_its_result_is_the_team(lake):
    rows = (f"{game},p{n},{n < 2},{(n < 2) == game:.1f}\n" for game in (0, 1) for n in range(4))
    file = lake.write("league.csv", "match_id,account_id,isRadiant,win\n" + "".join(rows))
    assert {"team": "isRadiant", "score": "win"}.items() <= yaml.safe_load(api.draft(file)).items()
