"""Records of one id that must not be joined, counted twice, or lost."""

import json

import pytest

from plylake import api

MOVES = "game: duel\nsource: live\nper: move\nid: id\nplayer: who\nmove: move\n"
NUMBERED = MOVES + "ply: n\n"
POINTS = "game: race\nsource: live\nper: seat\nid: id\nplayer: who\npayoff: points\n"
GAMES = "game: duel\nsource: live\nid: id\nplayed_at: at\nseats: [{player: who, payoff: points}]\n"
HEADERS = {"move": "id,n,who,move\n", "seat": "id,who,points\n", "game": "id,at,who,points\n"}


def moves(texts, start=0, end=None, game="m1", who=("wren", "moss")):
    rows = [f"{game},{n + 1},{who[n % len(who)]},{x}\n" for n, x in enumerate(texts)]
    return "".join(rows[start:end])


def local(mapping):
    return mapping.replace("id: id", "id: [_file, id]")


def ingest(lake, mapping, rows, name="log.csv", **options):
    per = next((x for x in HEADERS if f"per: {x}" in mapping), "game")
    return lake.ingest(mapping, HEADERS[per] + rows, name, keep_names=True, **options)


def games(lake):
    """Each one's players."""
    found = {}
    for game, name in lake.seats("game_id, name"):
        found[game] = f"{found.get(game, '')} {name}".strip()
    return sorted(found.values())


def played(lake):
    query = "select string_agg(notation, '' order by ply) from moves group by game_id order by 1"
    return [text for (text,) in lake.rows(query)]


@pytest.mark.parametrize(
    ("mapping", "first", "second"),
    [
        (POINTS, "1,a,10\n2,b,20\n", "1,c,11\n2,d,22\n"),
        (POINTS.replace("payoff", "score"), "1,a,win\n2,b,loss\n", "1,c,loss\n2,d,win\n"),
        (
            NUMBERED,
            moves("pq", who="a") + moves("rs", game="m2", who="b"),
            moves("tu", who="c") + moves("vw", game="m2", who="d"),
        ),
    ],
)
def test_games_for_one_in_two_logs_of_one_name_are_not_paired(lake, mapping, first, second):
    ingest(lake, local(mapping), first, "mon/log.csv")
    ingest(lake, local(mapping), second, "tue/log.csv")
    assert games(lake) == ["a", "b", "c", "d"]


def test_duels_that_were_under_way_when_their_log_was_rotated_are_whole(lake):
    ingest(lake, local(POINTS), "1,a,1\n1,b,2\n2,c,1\n3,d,1\n")
    ingest(lake, local(POINTS), "2,e,2\n3,f,2\n")
    assert games(lake) == ["a b", "c e", "d f"]


def test_games_for_one_are_parted_by_their_days_or_else_paired_with_a_warning(lake, caplog):
    mapping, header = POINTS + "played_at: at\n", "id,at,who,points\n"
    lake.ingest(mapping, header + "1,2024-05-01,a,10\n2,2024-05-01,b,7", "1.csv", keep_names=True)
    lake.ingest(mapping, header + "1,2024-05-02,c,11\n2,2024-05-01,d,9", "2.csv", keep_names=True)
    assert games(lake) == ["a", "b d", "c"]
    assert "joined from two files" in caplog.text


@pytest.mark.parametrize(
    ("mapping", "rows", "stored"),
    [
        (POINTS, "1,wren,10\n1,moss,20\n", "wren moss"),
        (POINTS, "1,moss,10\n1,wren,20\n", "moss wren"),
        (NUMBERED, moves("abcdef"), "wren moss"),
        (GAMES, "1,2024-05-01 10:00,moss,7\n", "moss"),
    ],
)
def test_an_export_in_which_a_player_is_renamed_adds_no_seat_or_game(
    lake, caplog, mapping, rows, stored
):
    ingest(lake, mapping, rows, "1.csv")
    ingest(lake, mapping, rows.replace("moss", "reed"), "2.csv")
    assert games(lake) == [stored]
    assert "--replace" in caplog.text


def test_exports_that_overlap_within_a_game_give_each_row_once(lake):
    ingest(lake, POINTS, "1,a,1\n1,b,2\n2,a,1\n", "1.csv")
    ingest(lake, POINTS, "1,b,2\n2,a,1\n1,c,3\n", "2.csv")
    assert games(lake) == ["a", "a b c"]
    ingest(lake, MOVES, moves("abcdefghijklm", 0, 10), "3.csv")
    ingest(lake, MOVES, moves("abcdefghijklm", 4), "4.csv")
    assert played(lake) == ["abcdefghijklm"]


def test_a_log_that_is_a_whole_game_is_not_added_to_its_namesake(lake):
    for folder, texts in (("mon", "abcd"), ("tue", "wxyz")):
        ingest(lake, MOVES.replace("id: id", "id: _file"), moves(texts), f"{folder}/game.csv")
    assert played(lake) == ["abcd", "wxyz"]


def test_numbered_moves_go_on_after_any_pause(lake):
    mapping, header = NUMBERED + "played_at: at\n", "id,n,who,move,at\n"
    lake.ingest(mapping, header + "m,1,a,w,2024-01-01\nm,2,b,x,2024-01-02\n", "1.csv")
    lake.ingest(mapping, header + "m,3,a,y,2024-02-10\nm,4,b,z,2024-02-12\n", "2.csv")
    assert played(lake) == ["wxyz"]


@pytest.mark.parametrize(
    ("mapping", "first", "second"),
    [
        (GAMES, "1,2024-05-01,a,7\n", "1,2024-05-02,b,9\n"),
        (POINTS, "1,a,7\n2,a,8\n", "1,b,9\n2,b,6\n"),
    ],
)
def test_replace_spares_the_games_of_another_log_of_the_name(lake, mapping, first, second):
    ingest(lake, local(mapping), first, "mon/log.csv", replace=True)
    ingest(lake, local(mapping), second, "tue/log.csv", replace=True)
    assert games(lake) == sorted("ab" * first.count("\n"))


def test_unnumbered_moves_of_two_tables_under_one_id_are_rejected(lake):
    others = moves("ef", game="m2") + moves("ijkl", who="ab") + moves("efgh", 2, game="m2")
    assert ingest(lake, MOVES, moves("abcd") + others) == api.Ingested(stored=4, rejected=8)
    assert "add to `id`" in lake.reasons()[2]


def test_a_shared_first_place_is_no_sign_of_two_games(lake):
    mapping = POINTS.replace("payoff", "place")
    ingest(lake, mapping, "1,a,1\n1,b,3\n2,a,1\n2,b,2\n1,c,1\n1,d,4\n")
    assert games(lake) == ["a b", "a b c d"]


@pytest.mark.parametrize("mapping", [MOVES, NUMBERED])
@pytest.mark.parametrize("damage", ["m1,2,moss,b,?", "m1,2"])
def test_a_damaged_copy_takes_no_whole_game_out(lake, mapping, damage):
    ingest(lake, mapping, moves("abcd"))
    ingest(lake, mapping, moves("abcd").replace("m1,2,moss,b", damage), "copy.csv")
    assert played(lake) == ["abcd"]


def test_a_databases_row_count_does_not_spoil_the_last_game(lake):
    ingest(lake, POINTS, "1,a,1\n1,b,2\n(2 rows)\n")
    assert games(lake) == ["a b"]


def test_a_bad_first_record_in_a_new_export_leaves_the_old_ones_last_game(lake):
    def export(*records):
        rows = (dict(zip(("id", "at", "who", "points"), x, strict=True)) for x in records)
        lake.ingest(GAMES, "\n".join(map(json.dumps, rows)), "export.jsonl", keep_names=True)

    export((1, "2024-05-01", "a", 7), (2, "2024-05-01", "b", 7))
    export((3, "soon", "c", 7), (4, "2024-05-02", "d", 7))
    assert games(lake) == ["a", "b", "d"]


def test_erasing_a_player_leaves_others_games_their_numbers_and_their_rows(lake):
    ingest(lake, POINTS, "100001,a,1\n100001,b,2\nmoss-cup,a,1\n7,100001,1\n7,moss,2\n", "1.csv")
    api.erase("100001", "moss", home=lake.home)
    ingest(lake, POINTS, "100001,c,3\nmoss-cup,d,2\n", "2.csv")
    assert games(lake) == ["a b c", "a d"]
    assert lake.rows("select source_game_id from games order by 1") == [
        ("100001",),
        ("[erased]-cup",),
    ]
    assert "moss" not in str(lake.rows(f"from '{lake.home}/lake/*/*/*/shares.parquet'"))


def test_thousands_marks_do_not_part_a_numbered_player(lake):
    spellings = ["1201", "1,201", "1.201", "1 201", "1\u202f201", "1'201", "1\u2019201"]
    rows = [{"id": n, "a": x, "b": "12.01", "won": x} for n, x in enumerate(spellings)]
    rows.append({"id": 9, "a": "1201", "b": "12.01", "won": "1,201"})
    lake.ingest("game: duel\nid: id\nwinner: won\nseats: [{player: a}, {player: b}]", rows)
    assert lake.seats("player_id = player_id('duel', '1201'), score") == [(True, 1), (False, 0)] * 8


def test_endless_bad_cells_in_games_of_several_rows_are_refused_early(lake, monkeypatch):
    monkeypatch.setattr("plylake.ingest.limits.REJECTS", 10)
    with pytest.raises(api.PlylakeError, match="so reading stops"):
        ingest(lake, NUMBERED, "m,soon,wren,a\n" * 20)


@pytest.mark.parametrize("keys", ["", "seat: n % 2"])
def test_unnumbered_moves_of_the_next_pair_at_a_table_are_not_added_to_the_last(lake, keys):
    rows = moves("abcd") + moves("efgh", who="ab")
    assert ingest(lake, MOVES + keys, rows) == api.Ingested(rejected=8)


@pytest.mark.parametrize(("step", "stored"), [("10:0{}", 0), ("1{}:00", 6)])
def test_unnumbered_moves_on_two_days_are_one_game_only_if_it_is_a_slow_one(lake, step, stored):
    times = [f"2024-05-0{day} {step.format(3 * n)}" for day in (1, 2) for n in range(3)]
    rows = "".join(f"m,{'ab'[n % 2]},x{n},{at}\n" for n, at in enumerate(times))
    assert lake.ingest(MOVES + "played_at: at", "id,who,move,at\n" + rows).stored == stored
