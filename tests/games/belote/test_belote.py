"""Belote's rules, move by move against colver."""

import colver
import numpy as np
import pytest

from plylake import api
from plylake.games.belote.auction import PASS
from plylake.games.belote.rules import BELOTE
from plylake.games.belote.state import BIDDING, MOST_CALLS, PLAYING, as_seen
from plylake.rules.facts import rule_facts
from plylake.rules.kernel_engine import engine_of
from plylake.rules.replay import FINISHED, Steps, final_positions, replay

ENGINE = engine_of(BELOTE)
# North has the spades that matter, and nobody can follow everything.
DEAL = """
    JS 9S AS KS QS AH 7H 7D | TS 8S TH KH 8D 9D JD QD
    7S QH JH 9H 8H AD TD 7C | KD AC TC KC QC JC 9C 8C
"""


def by_colver(seed):
    """A random deal: its steps, the legal actions before each move, and how it ended."""
    env, rng = colver.Env.deal(dealer=3, seed=seed), np.random.default_rng(seed)
    steps, offers = [card for hand in env.get_hands() for card in hand], []
    for lot, other in rng.random((MOST_CALLS + 32, 2)).tolist():
        if env.is_terminal():
            break
        legal, shift = env.legal_actions(), PASS * (env.phase() == 0)
        offers.append([shift + action for action in sorted(legal)])
        # Uniformly random calls would end in a capot that fails, nearly always.
        if shift and seed % 4:
            legal = [0] if other < 0.6 else legal[:6] + legal[-1:]
        action = legal[int(lot * len(legal))]
        if not shift and seed % 3 == env.current_player() % 2:
            action = env.action_heuristic_play()
        env.step(action)
        steps.append(shift + action)
    return steps, offers, (*env.rewards(), *env.get_points())


@pytest.fixture(scope="module")
def deals():
    steps, offers, endings = zip(*map(by_colver, range(10_000)), strict=True)
    return replay(BELOTE, Steps.of_lists(steps)), offers, np.array(endings)


def position(moves):
    return final_positions(BELOTE, replay(BELOTE, Steps.of_lists([BELOTE.parse(DEAL + moves)])))


def offered(moves):
    return " ".join(map(BELOTE.notation, ENGINE.options(position(moves)).actions))


def test_legal_actions_and_scores_agree_with_colver_over_10000_deals(deals):
    played, offers, endings = deals
    assert (played.endings == FINISHED).all()
    options = ENGINE.options(played.states[played.by_a_seat])
    assert options.counts.tolist() == [len(each) for deal in offers for each in deal]
    assert options.actions.tolist() == [x for deal in offers for each in deal for x in each]
    assert (played.payoffs[:, 0] == endings[:, 0] - endings[:, 1]).all()
    assert (final_positions(BELOTE, played)["points"] == endings[:, 2:]).all()


def test_card_points_sum_to_162_or_to_252_with_a_capot(deals):
    ends = final_positions(BELOTE, deals[0])
    sums, is_capot = ends["points"].sum(axis=1), (ends["tricks"] == 8).any(axis=1)
    assert (sums == np.where(ends["phase"] == BIDDING, 0, np.where(is_capot, 252, 162))).all()
    made = deals[0].payoffs[np.arange(len(ends)), ends["taker"]] > 0
    seen = {*zip(ends["level"] == 10, ends["doubles"], made, strict=True)}
    assert (len(seen), set(sums)) == (12, {0, 162, 252})


def test_no_seat_ever_holds_a_card_that_is_barred_to_it(deals):
    states = deals[0].states[deals[0].states["phase"] == PLAYING]
    assert not (states["dealt"] & ~states["played"][:, None] & states["barred"]).any()
    assert (states["barred"] != 0).mean() > 0.4


@pytest.mark.parametrize(
    ("moves", "legal"),
    [
        ("80S pass pass pass QS", "TS"),  # a higher trump
        ("80S pass pass pass JS", "8S TS"),
        ("80C pass pass pass AH TH QH", "8C 9C JC QC KC TC AC"),  # a ruff
        ("80C pass pass pass 7H TH QH", "KD 8C 9C JC QC KC TC AC"),  # the partner is winning
        ("80S coinche", "pass surcoinche"),
        ("capotS pass", "pass"),
    ],
)
def test_what_may_be_played(moves, legal):
    assert offered(moves) == legal


def test_the_longest_auction_fits():
    bids = "".join(f"{value}S pass pass " for value in (*range(80, 161, 10), "capot"))
    longest = position(f"pass pass pass {bids} coinche pass pass pass")
    assert (longest["n_calls"], longest["phase"]) == (MOST_CALLS, PLAYING)


def test_cards_may_be_written_in_several_ways():
    assert BELOTE.parse("10♥, th J♠\ufe0f Capot♣;PASS|") == BELOTE.parse("TH TH JS capotC pass")
    with pytest.raises(ValueError, match="found '85S'"):
        BELOTE.parse("85S")


def test_facts_of_a_call_and_of_a_card():
    def facts(moves, move):
        found = rule_facts(BELOTE, position(moves), np.array(BELOTE.parse(move)))
        return {name: found[name][0] for name in BELOTE.facts if found[name][0]}

    assert facts("80S pass", "90S") == {
        **{"is_taking": True, "bid_value": 90, "partner_bid_suit": True},
        **{"suit_length": 1, "n_aces": 1},
    }
    assert facts("80C pass pass pass 7H TH QH", "JC") == {
        **{"trick_no": 1, "place_in_trick": 4, "card_points": 20, "most_points": 20},
        **dict.fromkeys(("is_trump", "is_master", "had_plain_choice", "partner_was_winning"), True),
        **{"could_take": True, "took": True},
    }


def test_the_network_sees_the_same_whatever_the_suits_are_called(deals):
    def views(text):
        played = replay(BELOTE, Steps.of_lists([BELOTE.parse(text)]))
        return sorted(
            x.tobytes() for x in ENGINE.choices(as_seen(final_positions(BELOTE, played))).views
        )

    text = DEAL + "80S 90D 100S pass pass pass JS 8S 7S 8C"
    assert views(text) == views(text.translate(str.maketrans("SHDC", "DCHS")))
    assert len(set(views(text))) == 7


MAPPING = """{game: belote, id: id, moves: moves,
    seats: [{player: a}, {player: b}, {player: c}, {player: d}]%s}"""


def records(*moves):
    return [dict(zip("abcd", "nesw", strict=True), id=n, moves=x) for n, x in enumerate(moves)]


@pytest.mark.parametrize("more", ["", ", use_rules: true"])
def test_a_mapping_has_its_deals_checked(lake, more):
    done = lake.ingest(MAPPING % more, records(DEAL + "pass " * 4, DEAL + "JS"))
    assert (done.stored, done.rejected) == (1, 1)
    assert lake.seats("team, score") == [(0, 0.5), (1, 0.5)] * 2


def test_a_draft_knows_the_game_by_its_moves(lake):
    moves = " ".join(f"{DEAL}80S pass pass pass JS 8S 7S 8C".split())
    rows = "".join(f"{n},a,b,c,d,{moves}\n" for n in range(2))
    log = lake.write("log.csv", f"id,north,east,south,west,moves\n{rows}")
    mapping = lake.write("a.yml", api.draft(log))
    read = api.estimate("belote", log, mapping=mapping, home=lake.home)
    assert [(x.player, x.moves) for x in read] == [(name, 4) for name in "abcd"]


@pytest.mark.parametrize(
    ("record", "fault"),
    [
        ("JS JS", "expected 32 different cards first, and found JS as number 2"),
        (f"{DEAL}90S 80H", "move 2 (80H) is illegal"),
    ],
)
def test_a_fault_tells_the_deal_from_the_moves(record, fault):
    assert replay(BELOTE, Steps.of_lists([BELOTE.parse(record)])).faults == {0: fault}
