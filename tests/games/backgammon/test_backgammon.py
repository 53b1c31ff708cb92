"""Backgammon against a plain implementation, and a named case for each rule."""

import numpy as np
import polars as pl
import pytest
from helpers import as_lists
from mixed_lake import mixed_lake
from plain_backgammon import positions_after

from plylake import api
from plylake.games.backgammon.rules import BACKGAMMON, MOST_DOUBLES, MOST_TURNS
from plylake.rules.facts import rule_facts
from plylake.rules.interface import CHANCE, legal
from plylake.rules.playout import random_games
from plylake.rules.replay import FINISHED, RESTORED, UNFINISHED, Steps, replay
from plylake.support.jit import kernel

BAR, OFF = 25, 0
ROLLS = [10 * high + low for high in range(1, 7) for low in range(1, high + 1)]
OPENING = "31: 8/5 6/5 "


@kernel
def _legal(states, actions):
    return legal(states[0], actions)


def actions_in(states):
    actions = BACKGAMMON.action_buffer()
    return actions[: _legal(states, actions)].tolist()


def position(own, other, roll=None):
    """Seat 0's turn. Both sides are on seat 0's numbering, so its opponent's bar is 0."""
    states = BACKGAMMON.start()
    states["checkers"], states["turns"] = 0, 2
    for seat, side in enumerate((own, {25 - point: count for point, count in other.items()})):
        states["checkers"][0, seat, list(side)] = list(side.values())
        states["checkers"][0, seat, OFF] = 15 - sum(side.values())
    if roll:
        states["roll"], states["actor"] = roll, 0
    return states


def read(text, start=None):
    return replay(BACKGAMMON, Steps.of_lists([BACKGAMMON.parse(text)]), start)


def spelt(replayed):
    return list(map(BACKGAMMON.notation, replayed.written[replayed.by_a_seat].tolist()))


def plays(own, other, roll):
    start = position(own, other, roll)
    actions = actions_in(start)
    steps = Steps.of_lists([[action] for action in actions])
    return {text[4:] for text in spelt(replay(BACKGAMMON, steps, start.repeat(len(actions))))}


def facts_of(text, start=None):
    replayed = read(text, start)
    seated = replayed.by_a_seat
    facts = rule_facts(BACKGAMMON, replayed.states[seated], replayed.steps.actions[seated])
    return {name: values[-1] for name, values in facts.items()}


def seen_by(seat, state):
    return tuple(tuple(state["checkers"][side].tolist()) for side in (seat, 1 - seat))


def check_against_the_plain_rules(states):
    """Every action leads to another position, the right ones, and reads back from its notation."""
    seat, actions = states["actor"][0], actions_in(states)
    expected = positions_after(seen_by(seat, states[0]), int(states["roll"][0]))
    starts = states.repeat(len(actions))
    # The roll after each action shows the position that it leads to, unless it won.
    rolled = replay(BACKGAMMON, Steps.of_lists([[action, 21] for action in actions]), starts)
    reached = [seen_by(seat, state) for state in rolled.states[~rolled.by_a_seat]]
    assert len(actions) == len(expected)
    assert set(reached) == {(own, other) for own, other in expected if own[OFF] < 15}
    written = rolled.written[rolled.by_a_seat].tolist()
    assert BACKGAMMON.parse(" ".join(map(BACKGAMMON.notation, written))) == written
    again = replay(BACKGAMMON, Steps.of_lists([[code] for code in written]), starts[: len(written)])
    assert (again.steps.actions == rolled.steps.actions[rolled.by_a_seat]).all()


@pytest.fixture(scope="module")
def played():
    return replay(BACKGAMMON, random_games(BACKGAMMON, 200))


def test_plays_in_random_games_are_those_of_the_plain_rules(played):
    for step in np.flatnonzero(played.by_a_seat)[:600]:
        check_against_the_plain_rules(played.states[[step]])


def test_plays_and_wins_in_crowded_endings_are_those_of_the_plain_rules():
    chance = np.random.default_rng(0)
    for _ in range(40):
        points = chance.integers(1, chance.integers(3, 11), chance.integers(1, 6)).tolist()
        own = {point: points.count(point) for point in points}
        other = {point: chance.integers(3) for point in range(1, 8) if point not in own} | {20: 1}
        wins = []
        for roll in ROLLS:
            states = position(own, other, roll)
            check_against_the_plain_rules(states)
            ends = positions_after(seen_by(0, states[0]), roll)
            wins.append(any(mine[OFF] == 15 for mine, _ in ends))
        before = position(own, other)
        before["turns"] = 1
        assert facts_of("21: 5/2", before)["gave_win"] == any(wins)


def test_fifteen_scattered_checkers_stay_within_the_bound():
    states = position(dict.fromkeys([*range(24, 9, -2), *range(9, 2, -1)], 1), {1: 2}, 11)
    assert 1500 < len(actions_in(states)) <= BACKGAMMON.max_actions
    check_against_the_plain_rules(states)


def test_the_opening_roll_is_no_double_and_later_rolls_have_their_odds():
    mixed = [roll for roll in ROLLS if roll % 11]
    assert sorted(actions_in(BACKGAMMON.start())) == sorted(mixed * 2)
    assert sorted(actions_in(position({6: 1}, {19: 1}))) == sorted(ROLLS + mixed)
    assert read("33: 8/5(2) 6/3(2)").faults


RULES = {
    "both dice if possible": ({24: 1, 14: 1}, {19: 2, 13: 2, 9: 2}, 65, {"14/3"}),
    "the larger die if only one": ({24: 1}, {13: 2}, 65, {"24/18"}),
    "the smaller if the larger is blocked": ({24: 1}, {18: 2, 13: 2}, 65, {"24/19"}),
    "as much of a double as fits": ({24: 1}, {12: 2}, 44, {"24/16"}),
    "the bar comes first": ({BAR: 1, 8: 1}, {19: 2}, 61, {"bar/18", "bar/24 8/2"}),
    "nothing else while one is on the bar": ({BAR: 2, 8: 1}, {19: 2}, 61, {"bar/24"}),
    "shut out": ({BAR: 1, 8: 1}, {19: 2, 24: 2}, 61, {"cannot move"}),
    "two routes to one position": ({13: 1}, {20: 2}, 21, {"13/10"}),
    "a hit on the way is another play": ({13: 1}, {11: 1}, 21, {"13/10", "13/11*/10"}),
    "the shorter move is written first": ({13: 2}, {9: 2}, 31, {"13/12 13/10"}),
    "two checkers share a path to a hit": ({13: 2}, {5: 1, 1: 2}, 44, {"13/5*(2)"}),
    "a larger die takes the highest": ({4: 1, 3: 1, 1: 1}, {20: 2}, 65, {"4/off 3/off"}),
    "no bearing off below the highest": ({6: 1, 2: 1}, {1: 2}, 55, {"cannot move"}),
    "no bearing off until all are home": ({13: 1, 2: 1}, {20: 2}, 22, {"13/5"}),
    "the small die may go first": ({6: 1, 2: 1}, {20: 2}, 61, {"6/off 2/1", "6/off"}),
    "the last checker goes in one way": ({3: 1}, {20: 2}, 61, {"3/off"}),
}


@pytest.mark.parametrize(("own", "other", "roll", "expected"), RULES.values(), ids=RULES)
def test_the_plays_follow_the_rule(own, other, roll, expected):
    assert plays(own, other, roll) == expected


@pytest.mark.parametrize(
    ("loser", "points"),
    [({0: 1, 19: 13}, 1), ({7: 1, 19: 14}, 2), ({6: 1, 19: 14}, 3), ({0: 1, 19: 14}, 3)],
    ids=["one off", "gammon", "backgammon", "backgammon from the bar"],
)
def test_a_win_counts_by_what_the_loser_has_left(loser, points):
    assert read("21: 1/off", position({1: 1}, loser)).payoffs.tolist() == [[points, -points]]


def test_the_score_counts_gammons_and_stays_within_0_and_1():
    scores = BACKGAMMON.score(np.array([-8, -3, -1, 0, 2, 3, 4]))
    assert scores == pytest.approx([0, 0, 1 / 3, 1 / 2, 5 / 6, 1, 1])


def test_a_game_is_drawn_at_the_longest_length():
    start = position({13: 1}, {20: 1})
    start["turns"] = MOST_TURNS - 2
    ended = read("21: 13/10 21: 5/2", start)
    assert (ended.endings[0], ended.payoffs.tolist()) == (FINISHED, [[0, 0]])


def test_stored_actions_keep_their_numbers():
    def hop(origin, target):
        return origin + 32 * target

    actions = read("13: 6/5 8/5 65: 24/13 doubles takes").steps.actions.tolist()
    first = 31 + 128 + (hop(8, 5) << 8) + (hop(6, 5) << 19)
    second = 65 + 128 + (hop(24, 18) << 8) + (hop(18, 13) << 19)
    assert actions == [31, first, 65, second, 2, 3]


@pytest.mark.parametrize(
    ("text", "standard"),
    [
        ("22: 13/11 25/23 13/11 6/4", "22: bar/23 13/11(2) 6/4*"),
        ("22: Bar/21 13/11(2)", "22: bar/21 13/11(2)"),
        ("33: 25/22 13/10 10/7 7/4", "33: bar/22 13/4*"),
        ("16: 25/24 24/18", "61: bar/18"),
        ("65: bar/19/14", "65: bar/19*/14"),
        ("11: bar/24 13/11 13/12", "11: bar/24 13/12 13/11"),
        ("65: bar/14", "65: bar/14"),
        ("66: bar/13 13/7(2)", "66: bar/19*/7 13/7"),
    ],
)
def test_any_spelling_gives_the_standard_one(text, standard):
    start = position({BAR: 1, 13: 2, 6: 1}, {19: 1, 4: 1})
    assert spelt(read(text, start)) == [standard]


def test_a_compressed_play_that_could_hit_either_blot_is_ambiguous():
    faults = read("65: 24/13", position({24: 1}, {18: 1, 19: 1})).faults
    assert faults == {0: "move 1 (65: 24/13) is ambiguous"}


@pytest.mark.parametrize(
    "text", ["31: 8/5", "31: 8/4 6/5", "31: 7/4 6/5", "31:", "pass", "65: 24/19 19/13"]
)
def test_a_wrong_play_is_illegal(text):
    assert read(text).faults[0].endswith("is illegal")


@pytest.mark.parametrize(
    "text", ["8/5", "71: 8/1", "31: 5/8", "31: 26/23", "31: 8/", "11: 6/5(4) 8/7", "43: ????"]
)
def test_text_that_is_no_move_is_refused(text):
    with pytest.raises(ValueError):
        BACKGAMMON.parse(text)


def test_two_columns_of_a_match_read_as_one_game():
    text = """
      1)                     31: 8/5 6/5
      2) 55: 13/3(2)         Doubles => 2
      3)  Drops              Wins 1 point and the match"""
    assert spelt(read(text)) == ["31: 8/5 6/5", "55: 13/3(2)", "double", "drop"]
    tokens = pl.select(BACKGAMMON.split(pl.lit(text))).item()
    assert list(map(BACKGAMMON.parse_move, tokens)) == BACKGAMMON.parse(text)


def test_whole_games_replay_from_their_text_alone(played):
    games = as_lists(Steps(np.where(played.by_a_seat, played.written, 0), played.steps.offsets))
    texts = [" ".join(BACKGAMMON.notation(code) for code in game if code) for game in games[:30]]
    again = replay(BACKGAMMON, Steps.of_lists(list(map(BACKGAMMON.parse, texts))))
    assert as_lists(again.steps) == as_lists(played.steps)[:30]
    assert ((again.given == RESTORED) == ~again.by_a_seat).all()


def test_a_play_is_not_handed_on_when_its_roller_is_shut_out():
    start = position({BAR: 1}, {19: 2, 24: 2, 12: 1})
    assert read("61: 13/6", start).faults == {0: "move 1 (61: 13/6) is illegal"}
    assert read("61: 61: 13/6", start).forced_pass.tolist() == [False, True, False, False]


def test_any_number_is_refused_or_means_a_legal_action(played):
    chance = np.random.default_rng(0)
    steps = np.flatnonzero(played.by_a_seat & ~played.forced_pass)[:5000]
    damaged = played.written[steps] ^ np.left_shift(1, chance.integers(64, size=len(steps)))
    given = Steps.of_lengths(damaged, [1] * len(steps))
    checked = replay(BACKGAMMON, given, played.states[steps])
    assert 0 < len(checked.states) < len(steps) / 4
    for step, action in enumerate(checked.steps.actions):
        assert action in actions_in(checked.states[[step]])
    assert all(map(BACKGAMMON.notation, damaged.tolist()))


def test_cube_actions_are_the_only_extra_moves_and_multiply_the_payoff():
    text = "double take 21: 6/3 double take 21: 6/3 65: 3/off"
    replayed = read(text, position({6: 1}, {19: 15}))
    actions = replayed.steps.actions[replayed.by_a_seat].tolist()
    assert list(map(BACKGAMMON.kind, actions)) == ["cube", "cube", "play"] * 2 + ["play"]
    assert replayed.states["actor"][replayed.by_a_seat].tolist() == [0, 1, 0, 1, 0, 1, 0]
    assert replayed.payoffs.tolist() == [[8, -8]]


def test_a_drop_loses_the_stake_before_the_double():
    assert read(OPENING + "double drop").payoffs.tolist() == [[-1, 1]]
    assert read(OPENING + "double take 65: 24/13 double drop").payoffs.tolist() == [[2, -2]]


@pytest.mark.parametrize(
    "text",
    ["double", OPENING + "take", OPENING + "double 65: 24/13", OPENING + "double take double"],
    ids=["before the opening roll", "unoffered", "unanswered", "without the cube"],
)
def test_a_cube_action_out_of_place_is_illegal(text):
    assert read(text).faults[0].endswith("is illegal")


def test_the_cube_has_a_limit():
    start = position({6: 1}, {19: 1})
    start["doubles"] = MOST_DOUBLES - 1
    assert read("double take 21: 6/3", start).endings[0] == UNFINISHED
    assert read("double take 21: 6/3 double", start).faults


def test_random_play_is_cubeless(played):
    assert set(np.abs(played.payoffs).flat) == {1, 2, 3}
    assert (played.states["actor"][played.steps.offsets[:-1]] == CHANCE).all()


def test_the_facts_of_making_the_five_point():
    expected = {
        "n_legal": 16, "had_contact": True, "was_on_bar": False, "n_hits": 0, "n_blots": 0,
        "moved_back_checker": False, "points_made": 1, "points_broken": 0, "home_points": 2,
        "longest_prime": 2, "n_stacked": 3, "own_pips": 163, "opponent_pips": 167,
    }  # fmt: skip
    assert facts_of(OPENING).items() >= expected.items()


def test_the_facts_of_entering_and_hitting():
    start = position({BAR: 1, 22: 2, 7: 1, 6: 1}, {20: 1, 12: 2})
    expected = {
        "was_on_bar": True, "n_entered": 1, "n_hits": 1, "moved_back_checker": True,
        "n_blots": 5, "points_broken": 1, "opponent_pips": 51,
        "n_blots_in_range": 1,  # 6, from the bar. 7 is too far, and so is 20 from 12
    }  # fmt: skip
    assert facts_of("51: bar/20* 22/21", start).items() >= expected.items()


def test_the_facts_of_bearing_off():
    start = position({6: 1, 1: 1}, {19: 5})
    expected = {"had_contact": False, "n_borne_off": 1, "had_win": True, "took_win": False}
    assert facts_of("61: 6/off", start).items() >= expected.items()
    assert facts_of("61: 6/off 1/off", start)["took_win"]


def test_a_hit_can_take_away_the_opponents_winning_rolls():
    start = position({24: 1, 9: 1}, {23: 1, 22: 1})
    missed, hit = facts_of("21: 9/6", start), facts_of("21: 24/23*/21", start)
    assert missed["gave_win"] and hit["could_give_win"] and not hit["gave_win"]


def test_the_position_key_is_the_movers_view_of_board_dice_and_cube():
    keys = [
        facts_of(text, start)["position_key"]
        for text, start in [
            ("21: 6/3", position({6: 2}, {20: 1})),
            ("21: 8/5 21: 6/3", position({8: 1}, {19: 2})),
            ("31: 6/2", position({6: 2}, {20: 1})),
            ("double take 21: 6/3", position({6: 2}, {20: 1})),
        ]
    ]
    assert keys[0] == keys[1] and len(set(keys)) == 3


def test_a_mapped_game_reaches_the_marts_and_its_cube_actions_are_not_turns(tmp_path_factory):
    home = mixed_lake(tmp_path_factory.getbasetemp()).home
    query = "select seat, kind, move_no, chance from moves where game = 'backgammon' order by ply"
    assert api.sql(query, home=home).rows() == [
        (0, "play", 1, [31]),
        (1, "play", 1, [21]),
        (0, "cube", None, None),
        (1, "cube", None, None),
        (0, "play", 2, [64]),
    ]
    query = "select ply, n_hits, home_points, own_pips from backgammon_moves order by ply"
    assert api.sql(query, home=home).rows() == [(0, 0, 2, 163), (1, 0, 1, 164), (4, 1, 3, 153)]
