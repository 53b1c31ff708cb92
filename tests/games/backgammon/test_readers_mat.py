import pytest

from plylake import api

NUMBERED = """; [Site "Here"]
; [Match ID "7"]
; [EventDate "2024.06.09"]
; [EventTime "20.13"]
; [Variation "Backgammon"]

3 point match

 Game 1
 Ann Lee : 0                     bo : 0
  1) 61: 13/7 8/7                43: 24/20 13/10
  2) 41: 6/5 13/9                62: 25/23 13/7
  3)  Doubles => 2                Takes
  4) 64: 24/18 9/5                Losses 2 point

 Game 2
 Ann Lee : 2                     bo : 0
  1)                             31: 8/5 6/5
  2) 22: 13/11 13/11 6/4 6/4      Doubles => 2
  3)  Drops
                                  Wins 1 point
"""
WORDED = (
    NUMBERED.replace("6/5 13/9   ", "13/9 6/5*  ")
    .replace("25/23 ", "bar/23 ")
    .replace("13/11 13/11 6/4 6/4", "13/11(2) 6/4(2)    ")
)
SECOND_GAME = NUMBERED.index(" Game 2")


def ingest(lake, text, name="match.mat", **options):
    return api.ingest("mat", lake.write(name, text), keep_names=True, home=lake.home, **options)


@pytest.mark.parametrize("text", [NUMBERED, WORDED, WORDED.replace("\n", "\r\n")], ids=range(3))
def test_both_dialects_give_the_same_games_with_their_cube_actions(lake, text):
    assert ingest(lake, text).stored == 2
    assert lake.moves("name, kind, move_no, notation")[2:] == [
        ("Ann Lee", "play", 2, "41: 13/9 6/5*"),
        ("bo", "play", 2, "62: bar/23 13/7"),
        ("Ann Lee", "cube", None, "double"),
        ("bo", "cube", None, "take"),
        ("Ann Lee", "play", 3, "64: 24/18* 9/5"),
        ("bo", "play", 1, "31: 8/5 6/5"),
        ("Ann Lee", "play", 1, "22: 13/11(2) 6/4(2)"),
        ("bo", "cube", None, "double"),
        ("Ann Lee", "cube", None, "drop"),
    ]
    assert lake.seats("name, payoff") == [("Ann Lee", 2), ("bo", -2), ("bo", 1), ("Ann Lee", -1)]
    assert lake.rows(
        "select distinct match_id, played_at::text, tags['match_length'] from games"
    ) == [("Here/7", "2024-06-09 20:13:00", "3")]


def test_matches_with_no_tags_may_share_a_file_and_are_known_again(lake):
    bare = NUMBERED[NUMBERED.index("3 point") :]
    assert ingest(lake, bare + bare.replace("bo :", "cy :")).stored == 4
    assert lake.rows("select count(distinct match_id) from games") == [(2,)]
    assert ingest(lake, bare, "again.txt").duplicates == 2


def test_a_last_roll_that_was_never_played_is_dropped_and_a_code_is_not_points(lake):
    ending = NUMBERED[:SECOND_GAME].replace("24/18 9/5", "????     ")
    ingest(lake, ending.replace("Losses 2", "Wins 4016"))
    assert lake.moves("kind")[-1] == ("cube",)
    assert lake.seats("payoff, score") == [(None, 0), (None, 1)]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("13/7 8/7", "13/7 8/6", "move 1 (61: 13/7 8/6) is illegal"),
        ("Takes", "Thinks", "move 6: 'Thinks' is not a backgammon move"),
        ("  3)  Doubles", "; Set Pos=-b----E-C---eE---c-e----B-/0\n  3)  Doubles", "was set up"),
        (" Ann Lee : 0  ", "", "does not give the players"),
    ],
)
def test_a_bad_game_is_rejected_alone(lake, old, new, reason):
    counts = ingest(lake, NUMBERED.replace(old, new, 1))
    assert (counts.stored, counts.rejected) == (1, 1)
    assert reason in lake.reasons()[9]


def match(*lines, players="ann : 0                         bo : 0", tags=""):
    opening = "  1) 61: 13/7 8/7                43: 24/20 13/10"
    return "\n".join([tags, "0 point match", " Game 1", f" {players}", opening, *lines, ""])


@pytest.mark.parametrize(
    "ending", ["52:                         Wins 1 point", "Resigns\n" + 33 * " " + "Wins 1 point"]
)
def test_a_player_who_resigns_loses_and_has_made_no_move(lake, ending):
    ingest(lake, match(f"  2) {ending}"))
    assert lake.seats("name, payoff, n_moves") == [("ann", -1, 2), ("bo", 1, 2)]


def test_a_last_roll_that_cannot_be_played_is_a_pass(lake):
    ingest(lake, match("  2) 41: 6/5* 13/9               66:", "      Wins 1 point"))
    assert lake.moves("notation")[-1] == ("66: cannot move",)


@pytest.mark.parametrize("beaver", ["Beavers => 4", "Doubles => 4"])
def test_a_beaver_is_a_take_whose_points_count_twice(lake, beaver):
    lines = f"  2)  Doubles => 2                {beaver}", "  3)  Takes", "  4) 21: 13/10"
    ingest(lake, match(*lines, "      Wins 8 points"))
    assert lake.moves("name, notation")[2:4] == [("ann", "double"), ("bo", "take")]
    assert lake.seats("payoff") == [(8,), (-8,)]


def test_a_rating_after_a_name_is_no_part_of_it(lake):
    ingest(lake, match(players="Lee, Ann,1712 : 0              bo, 1650.5 : 0"))
    assert lake.seats("name, rating") == [("Lee, Ann", 1712), ("bo", 1650.5)]


@pytest.mark.parametrize(
    ("day", "time", "moment"),
    [
        ("2024.06.??", "", "2024-06-01 00:00:00"),
        ("23.06.2024", "7:05 PM", "2024-06-23 19:05:00"),
        ("????.??.??", "20.13", None),
    ],
)
def test_a_date_may_be_partial_or_in_another_order(lake, day, time, moment):
    ingest(lake, match(tags=f'; [EventDate "{day}"]\n; [EventTime "{time}"]'))
    assert lake.rows("select played_at::text from games") == [(moment,)]


def test_files_that_are_mapped_together_keep_their_own_rejects_and_error_rates(lake):
    for number in range(4):
        text = NUMBERED.replace('"7"', f'"{number}"')
        lake.write(f"matches/m{number}.txt", text.replace('"Backgammon"', '"Nack"', number == 2))
    lake.write(
        "match_error_rates.csv",
        "match,player,unforced_moves,chequer_error_memg\nm1,bo,30,12.5\nm3,Ann Lee,20,8\n",
    )
    api.ingest("mat", lake.folder / "matches", keep_names=True, home=lake.home)
    assert lake.rows("select distinct file[-6:], reason from rejects") == [
        ("m2.txt", "the variant Nack is not supported")
    ]
    rates = """
        select distinct match_id, players.name, value from telemetry join games using (game_id)
        join players using (player_id) where telemetry.name = 'match_error_rate' order by all
    """
    assert lake.rows(rates) == [("Here/1", "bo", 12.5), ("Here/3", "Ann Lee", 8)]


def test_skip_comes_before_the_limit(lake):
    text = "".join(NUMBERED.replace('"7"', f'"{number}"') for number in range(3))
    counts = ingest(lake, text, skip=3, limit=2)
    assert (counts.stored, counts.filtered) == (2, 3)
    assert lake.rows("select source_game_id from games order by 1") == [
        ("Here/1/2",),
        ("Here/2/1",),
    ]


def test_other_text_is_refused(lake):
    with pytest.raises(api.PlylakeError, match="cannot be read as a backgammon match"):
        ingest(lake, "name,rating\nann,5\n")
