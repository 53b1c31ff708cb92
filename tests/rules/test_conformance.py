"""What every game must honour. Relay keeps the interface from being shaped by Othello alone."""

from dataclasses import replace

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from helpers import after, as_lists, legal, records_of
from hypothesis import given
from hypothesis import strategies as st
from relay import RELAY

from plylake import api
from plylake.games.belote.rules import BELOTE
from plylake.games.chess.rules import CHESS
from plylake.games.othello.rules import OTHELLO
from plylake.ingest.tables import Naming, game_tables
from plylake.rules.facts import position_key, rule_facts
from plylake.rules.interface import CHANCE, NO_ACTION, OVER
from plylake.rules.playout import random_games
from plylake.rules.record_replay import replay_stored
from plylake.rules.registry import games_with, get_game, spec_of
from plylake.rules.replay import FINISHED, RESTORED, UNFINISHED, Steps, replay
from plylake.warehouse.lake import new_batch
from plylake.warehouse.workspace import Workspace

GAMES = {name: get_game(name) for name in games_with(lambda x: x.ranges or x.dial_ladder)}


@pytest.fixture(scope="module", params=[*GAMES.values(), RELAY], ids=lambda game: game.name)
def game(request):
    return request.param


@pytest.fixture(scope="module")
def played(game):
    return replay(game, random_games(game, 100))


def test_random_games_finish_within_the_stated_length(game, played):
    assert (played.endings == FINISHED).all()
    assert np.diff(played.steps.offsets).max() <= game.max_steps


def test_the_same_seed_gives_the_same_games(game):
    first, again, other = (as_lists(random_games(game, 5, seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_seat_0_acts_first_and_a_seat_acts_last(game, played):
    for actors in as_lists(Steps(played.states["actor"], played.steps.offsets)):
        assert next(actor for actor in actors if actor != CHANCE) == 0
        assert actors[-1] in range(game.seats)


def test_a_seat_has_distinct_actions_until_the_game_is_over(game, played):
    for state in played.states[played.by_a_seat][:500]:
        actions = legal(game, state)
        assert 0 < len(actions) == len(set(actions)) <= game.max_actions
    end = after(game, played.states[-1], played.steps.actions[-1])
    assert end["actor"] == OVER
    assert legal(game, end) == []


def test_team_mates_share_a_payoff_and_the_teams_scores_sum_to_one(game, played):
    teams = [played.payoffs[:, np.array(game.teams) == team] for team in set(game.teams)]
    assert all((payoffs == payoffs[:, :1]).all() for payoffs in teams)
    assert (sum(game.score(payoffs[:, 0]) for payoffs in teams) == 1).all()


def test_notation_reads_back_and_kinds_are_the_schemas(game, played):
    actions = played.steps.actions[played.by_a_seat][:300].tolist()
    assert game.parse(" ".join(map(game.notation, actions))) == actions
    assert set(map(game.kind, actions)) <= {"play", "pass", "cube", "bid"}


def test_standard_notation_replays_to_the_same_actions(game, played):
    codes = played.written[played.by_a_seat][:1000].tolist()
    assert game.parse(" ".join(map(game.notation, codes))) == codes
    again = replay(game, Steps(played.written, played.steps.offsets))
    assert as_lists(again.steps) == as_lists(played.steps)
    assert (again.written == played.written).all()


def split(game, *texts):
    column = pl.DataFrame({"text": texts}, {"text": pl.String})
    return column.select(game.split(pl.col("text"))).to_series().to_list()


def test_a_column_of_games_splits_into_their_moves(game, played):
    moves = list(map(game.notation, played.written[played.by_a_seat][:1000].tolist()))
    assert split(game, " ".join(moves), " ", None) == [moves, [], None]


def test_move_numbers_glyphs_and_a_closing_result_are_not_tokens():
    assert split(CHESS, "1.e4$1 1... d5?! += 2. exd6 e.p., 0-0 0-1 ", "*") == [
        ["e4", "d5?!", "exd6", "0-0"],
        [],
    ]
    assert split(OTHELLO, "1. F5d6 2.PA;c3--") == [["F5", "d6", "PA", "c3", "--"]]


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


def test_omitted_passes_are_restored(game, played):
    if game is BELOTE:
        pytest.skip("a pass may also be chosen, so a record has them all")
    assert played.forced_pass.any() == (game.pass_action != NO_ACTION)
    assert game.pass_action not in played.steps.actions[~played.by_a_seat]
    kept = ~played.forced_pass
    lengths = np.bincount(played.steps.game_of_step[kept])
    restored = replay(game, Steps.of_lengths(played.steps.actions[kept], lengths))
    for whole, again in zip(as_lists(played.steps), as_lists(restored.steps), strict=True):
        # Nothing follows a pass that ends the game, so nothing shows that it was made.
        assert again == (whole[:-1] if whole[-1] == game.pass_action else whole)
    assert ((restored.given == RESTORED) == restored.forced_pass).all()
    assert restored.given[~restored.forced_pass].tolist() == list(range(kept.sum()))
    assert played.given.tolist() == list(range(len(kept)))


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


def test_positions_that_look_the_same_to_a_seat_offer_the_same_actions(game, played):
    states, actions = played.states[played.by_a_seat], played.steps.actions[played.by_a_seat]
    offers = {}
    for state, key in zip(states, rule_facts(game, states, actions)["position_key"], strict=True):
        assert offers.setdefault(key, legal(game, state)) == legal(game, state)
    assert 100 < len(offers) < len(states) + (game is BELOTE)  # whose hands do not come twice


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
def test_the_schema_has_each_games_own_facts(name):
    measured = {fact: pa.from_numpy_dtype(kind) for fact, kind in GAMES[name].facts.items()}
    assert measured == {x: pa.from_numpy_dtype(kind) for x, kind in spec_of(name).facts.items()}


def test_a_position_key_hides_other_seats_cards():
    deals = [[0, 0, 0, 0], [0, 1, 1, 1], [1, 0, 0, 0]]
    played = replay(RELAY, Steps.of_lists([[*deal, 1, 0] for deal in deals]))
    seated = played.by_a_seat
    keys = rule_facts(RELAY, played.states[seated], played.steps.actions[seated])["position_key"]
    assert keys[0] == keys[1] != keys[2]
