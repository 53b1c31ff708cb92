"""What every game must honour. Relay keeps the interface from being shaped by Othello alone."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import after, as_lists, legal, records_of
from hypothesis import given
from hypothesis import strategies as st
from relay import RELAY

from plylake import api
from plylake.ingest.tables import Naming, game_tables
from plylake.plugin import check_game
from plylake.rules.conformance import CHECKS
from plylake.rules.facts import position_key, rule_facts
from plylake.rules.interface import NO_ACTION
from plylake.rules.playout import random_games
from plylake.rules.record_replay import replay_stored
from plylake.rules.registry import games_with, get_game
from plylake.rules.replay import UNFINISHED, Steps, replay
from plylake.warehouse.workspace import Workspace
from plylake.warehouse.writers import new_batch

GAMES = {name: get_game(name) for name in games_with(lambda x: x.ranges or x.dial_ladder)}


@pytest.fixture(scope="module", params=[*GAMES.values(), RELAY], ids=lambda game: game.name)
def game(request):
    return request.param


@pytest.fixture(scope="module")
def played(game):
    return replay(game, random_games(game, 100))


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__)
def test_the_game_conforms(game, played, check):
    assert check(game, played), check.__doc__


def test_another_seed_gives_other_games(game):
    assert as_lists(random_games(game, 5, seed=1)) != as_lists(random_games(game, 5, seed=2))


def split(game, *texts):
    column = pl.DataFrame({"text": texts}, {"text": pl.String})
    return column.select(game.split(pl.col("text"))).to_series().to_list()


def test_a_column_of_games_splits_into_their_moves(game, played):
    moves = list(map(game.notation, played.written[played.by_a_seat][:1000].tolist()))
    assert split(game, " ".join(moves), " ", None) == [moves, [], None]


@pytest.mark.parametrize(
    ("name", "text", "tokens"),
    [
        ("chess", "1.e4$1 1... d5?! += 2. exd6 e.p., 0-0 0-1 ", ["e4", "d5?!", "exd6", "0-0"]),
        ("chess", "*", []),
        ("othello", "1. F5d6 2.PA;c3--", ["F5", "d6", "PA", "c3", "--"]),
    ],
)
def test_move_numbers_glyphs_and_a_closing_result_are_not_tokens(name, text, tokens):
    if name not in GAMES:
        pytest.skip(f"{name} is not installed")
    assert split(GAMES[name], text) == [tokens]


SCRAPS = "e4 f5 D6 Nf3 O-O 0-0 1-0 * 12. ... . 7 e.p. $2 !? + = -- pa ss p ; , { é".split()  # noqa: SIM905


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
@given(st.lists(st.tuples(st.sampled_from(SCRAPS), st.sampled_from(["", " ", "\n"])), max_size=5))
def test_text_reads_the_same_whole_as_token_by_token(game, scraps):
    text = "".join(scrap + gap for scrap, gap in scraps)
    (tokens,) = split(game, text)
    try:
        codes = game.parse(text)
    except ValueError:
        with pytest.raises(ValueError):
            list(map(game.parse_move, tokens))
    else:
        assert list(map(game.parse_move, tokens)) == codes


def test_a_token_must_name_exactly_one_move(game, played):
    code = played.written[played.by_a_seat][0]
    move = game.notation(code)
    assert game.parse_move(move) == code
    for token, found in (("", "none"), (f"{move} {move}", "2")):
        with pytest.raises(ValueError, match=f"expected one move, found {found}"):
            game.parse_move(token)


@given(st.integers(-2, 2**25) | st.integers())
def test_any_number_has_a_notation(game, code):
    assert game.notation(code)


def test_only_a_game_with_a_pass_has_forced_passes(game, played):
    if game.name != "belote":  # whose pass may also be chosen
        assert played.forced_pass.any() == (game.pass_action != NO_ACTION)
    assert played.given.tolist() == list(range(len(played.states)))


def test_position_keys_tell_positions_apart_and_recur(game, played):
    states, actions = played.states[played.by_a_seat], played.steps.actions[played.by_a_seat]
    keys = set(rule_facts(game, states, actions)["position_key"])
    assert 100 < len(keys) < len(states) + (game.name == "belote")  # whose hands never come twice


def test_a_bad_game_is_dropped_and_its_neighbours_are_kept(game, played):
    whole = as_lists(played.steps)[0]
    start = whole[: game.dealt_first + 6]
    checked = replay(game, Steps.of_lists([start, [*start, 999], [*whole, 0], whole]))
    assert as_lists(checked.steps) == [start, [], [], whole]
    assert checked.endings[0] == UNFINISHED
    assert "move 7" in checked.faults[1]
    assert "after the end" in checked.faults[2]
    before = 2 * (len(start) + 1) + len(whole)
    assert checked.given[len(start) :].tolist() == [before + step for step in range(len(whole))]


def test_a_game_longer_than_the_stated_length_is_a_fault(game, played):
    whole = as_lists(played.steps)[0]
    start = whole[: (most := game.dealt_first + 6)]
    checked = replay(replace(game, max_steps=most), Steps.of_lists([whole, start]))
    assert as_lists(checked.steps) == [[], start]
    assert checked.faults == {0: f"move 7 ({game.notation(whole[most])}) makes the game too long"}


def test_each_game_replays_from_its_own_start(game, played):
    whole, starts = as_lists(played.steps)[0], played.states[[9, 4]]
    checked = replay(game, Steps.of_lists([whole[9:], whole[4:]]), starts)
    assert as_lists(checked.steps) == [whole[9:], whole[4:]]
    assert (checked.payoffs == played.payoffs[0]).all()
    assert (starts == played.states[[9, 4]]).all()
    with pytest.raises(ValueError, match="for each of the 1 games"):
        replay(game, Steps.of_lists([whole]), starts)


def test_the_usual_setup_is_the_usual_start(game):
    assert game.position(None) == game.start()
    if game.usual_setup is not None:
        assert game.read_setup(game.usual_setup) == game.start()
    with pytest.raises(ValueError):
        game.position("no position")


@given(st.lists(st.integers(-2, 70) | st.integers(-(2**63), 2**63 - 1), max_size=200))
def test_any_numbers_give_legal_steps_or_a_fault(game, actions):
    checked = replay(game, Steps.of_lists([actions]))
    assert not (checked.faults and len(checked.states))
    for state, action in zip(checked.states, checked.steps.actions, strict=True):
        assert action in legal(game, state)


def test_one_positions_key_is_the_key_in_its_facts(game, played):
    states, actions = played.states[played.by_a_seat], played.steps.actions[played.by_a_seat]
    keys = rule_facts(game, states[:9], actions[:9])["position_key"].tolist()
    assert [position_key(game, states[[row]]) for row in range(9)] == keys
    end = np.array([after(game, states[-1], actions[-1])], game.state)
    assert position_key(game, end) not in keys


def test_facts_need_an_action_for_each_position(game, played):
    with pytest.raises(ValueError, match="for each action"):
        rule_facts(game, played.states[:9], played.steps.actions[:8])


def test_a_win_is_taken_only_on_a_winners_last_move(game, played):
    seated = played.by_a_seat
    facts = rule_facts(game, played.states[seated], played.steps.actions[seated])
    last = played.steps.offsets[1:] - 1
    won = np.zeros(len(seated), bool)
    won[last] = played.payoffs[np.arange(len(last)), played.states["actor"][last]] > 0
    assert (facts["took_win"] == won[seated]).all()
    assert (facts["had_win"] >= facts["took_win"]).all()


def test_stored_games_replay_from_the_lake(game, played, home):
    records = records_of(game, played.steps)
    tables, _ = game_tables(game, records, Naming("random", "test", b""))
    with new_batch(Workspace.create(home), game.name, "random") as writer:
        writer.add(tables)
    query = "select moves.* from moves join games using (game_id) order by source_order, ply"
    moves = api.sql(query, home=home)
    assert (replay_stored(game, moves) == played.states[played.by_a_seat]).all()
    assert moves["move_no"].is_null().to_list() == played.forced_pass[played.by_a_seat].tolist()
    counted = moves.drop_nulls("move_no").select(
        pl.col("move_no") == pl.int_range(1, pl.len() + 1).over("game_id", "seat")
    )
    assert counted.to_series().all()
    teams = api.sql("select distinct seat, team from seats order by seat", home=home)
    assert tuple(teams["team"]) == game.teams


@pytest.mark.parametrize("name", GAMES)
def test_an_installed_game_can_be_checked_by_its_name(name):
    check_game(name)


def test_a_position_key_hides_other_seats_cards():
    deals = [[0, 0, 0, 0], [0, 1, 1, 1], [1, 0, 0, 0]]
    played = replay(RELAY, Steps.of_lists([[*deal, 1, 0] for deal in deals]))
    seated = played.by_a_seat
    keys = rule_facts(RELAY, played.states[seated], played.steps.actions[seated])["position_key"]
    assert keys[0] == keys[1] != keys[2]
