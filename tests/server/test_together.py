"""Requests that arrive together are answered as each would be alone."""

import asyncio
import itertools
import re
from contextlib import asynccontextmanager, nullcontext

import pytest
from helpers import BEFORE_A_PASS, WIPEOUT, random_othello, transcript
from served import seats

from plylake import api
from plylake.ingest.given import GivenGame
from plylake.rules.playout import random_games
from plylake.rules.registry import get_game
from plylake.rules.replay import replay
from plylake.server.recording import Handed, record_each
from plylake.server.together import Together
from plylake.server.v1 import Everybody
from plylake.skill import side_by_side
from plylake.skill.assessment import assess_games
from plylake.skill.requested import Question
from plylake.skill.side_by_side import answers_to
from plylake.support import notices
from plylake.support.errors import Conflict, PlylakeError
from plylake.warehouse.batches import live_batches
from plylake.warehouse.workspace import Workspace

GAMES = [transcript(each) for each in random_othello(8)]


def game(number, *names, plies=None, **more):
    return GivenGame(moves=GAMES[number][: plies and 2 * plies], seats=seats(*names), **more)


def told(answer):
    if isinstance(answer, Exception):
        return type(answer), str(answer)
    return [each.model_dump() for each in answer[0]], answer[1]


def options_of(**asked):
    return {x: y for x, y in vars(Everybody(games=[game(0)], **asked)).items() if x != "games"}


def by_the_tables(workspace, name, options, question):
    try:
        with notices.collected() as warnings:
            found = assess_games(workspace, name, question.games, player=question.player, **options)
            return told((found, warnings))
    except PlylakeError as error:
        return told(error)


@pytest.fixture
def alike(home, monkeypatch):
    """Checks that the first questions take the short way, the rest the long, and both end alike."""
    workspace, alone = Workspace.create(home), []
    monkeypatch.setattr(
        side_by_side, "assess_games", lambda *x, **y: alone.append(x[2]) or assess_games(*x, **y)
    )

    def alike(name, options, plain, others=()):
        questions = [*plain, *others]
        expected = [by_the_tables(workspace, name, options, each) for each in questions]
        assert list(map(told, answers_to(workspace, name, options, questions))) == expected
        assert alone == [each.games for each in others]
        assert told(answers_to(workspace, name, options, plain[-1:])[0]) == expected[len(plain) - 1]
        return expected

    return alike


@pytest.mark.parametrize(
    "asked", [{}, {"judge": "fast", "zero_shot": True, "first_moves": 12}, {"first_games": 1}]
)
def test_estimates_and_their_warnings_are_the_same(alike, asked):
    timed = [{"move": x, "think_ms": 300 * n} for n, x in enumerate(re.findall("..", GAMES[7]))]
    mirrored = GAMES[3].translate(str.maketrans("abcdefgh12345678", "hgfedcba87654321"))
    both = seats("ann", "bob")
    dated = [game(n, "ann", "bob", plies=9, played_at=f"202{3 - n}-01-01") for n in range(3)]
    plain = [
        Question([game(0, "ann", "bob", plies=40, id="x")], "ann"),
        Question([game(0, "bob", "ann", plies=40, id="x")], "ann"),
        Question([game(1, plies=7), game(2, plies=30)], None),
        Question([game(3, "Ann", "cy", plies=20), game(3, "Ann", "dee", plies=24)], None),
        Question(
            [game(3, "ann", "bob", plies=16), GivenGame(moves=mirrored[:30], seats=both)], None
        ),
        Question([game(4, "ann", "ann", plies=12), *dated], None),
        Question([GivenGame(moves=timed, seats=[{"agent": True, "rating": 1500}, {}])], None),
        Question([GivenGame(moves=BEFORE_A_PASS + "e3")], None),
        Question([GivenGame(moves=WIPEOUT, seats=[{"score": 1}, {"score": 0}])], None),
    ]
    others = [
        Question([game(4, "ann", "bob", plies=9), game(5, "ANN", "bob", plies=9)], "ann"),
        Question([game(6, "ann", "bob", plies=9)], "nobody"),
        Question([game(6, "ann", "bob", plies=1)], "bob"),
        Question([game(6, "ann", "bob", "cy", plies=9)], None),
        Question([game(6, plies=9), GivenGame(moves="f5d6a1")], None),
        Question([GivenGame(moves=WIPEOUT + " 64-0")], None),
        Question([GivenGame(moves=WIPEOUT, seats=[{"score": 0}, {}])], None),
        Question([GivenGame(moves=[{"move": "f5", "seat": 1}])], None),
    ]
    expected = alike("othello", options_of(**asked), plain, others)
    assert len({len(each[1]) for each in expected[:4]}) > 1  # some have warnings of their own


@pytest.mark.parametrize("name", ["connect_four", "backgammon", "leduc_holdem"])
def test_so_they_are_with_dice_and_with_cards(alike, name):
    rules = get_game(name)
    played = replay(rules, random_games(rules, 3))
    is_written = played.by_a_seat | (name != "backgammon")  # where a move states its dice
    games = [
        played.written[is_written & (played.steps.game_of_step == n)].tolist() for n in range(3)
    ]
    given = [GivenGame(moves=" ".join(map(rules.notation, each[:24]))) for each in games]
    plain = [Question(given[:1], None), Question(given, None)]
    assert all(len(players) > 1 for players, _ in alike(name, options_of(), plain))


def test_games_share_a_commit_unless_a_request_is_wrong(home):
    def statuses(*requests):
        handed = [Handed(each, set()) for each in requests]
        done = record_each(workspace, "othello", "api", handed)
        return [type(x) if isinstance(x, Exception) else [y for _, y in x] for x in done]

    workspace = Workspace.create(home)
    a, b, c, d = (game(n, "ann", "bob", id=str(n)) for n in range(4))
    assert statuses([a, b], [c]) == [["stored", "stored"], ["stored"]]
    assert len(live_batches(workspace)) == 1
    another = game(5, "ann", "bob", id="0")
    assert statuses([d], [another], [d]) == [["stored"], Conflict, ["duplicate"]]
    assert api.sql("select count(*) from games", home=home).item() == 4


def test_a_group_is_what_waits_and_a_failure_reaches_only_its_own():
    async def work(items):
        groups.append(items)
        await asyncio.sleep(0)
        if "down" in items:
            raise OSError
        return [ValueError() if x == "bad" else x.upper() for x in items]

    async def ask():
        together, lock = Together(3), asyncio.Lock()
        calls = [together("k", x, lambda: lock, work) for x in ("a", "bad", "c", "d")]
        calls.append(together("other", "down", nullcontext, work))
        return await asyncio.gather(*calls, return_exceptions=True)

    groups = []
    answers = [x if isinstance(x, str) else type(x) for x in asyncio.run(ask())]
    assert answers == ["A", ValueError, "C", "D", OSError]
    assert sorted(groups) == [["a", "bad", "c"], ["d"], ["down"]]


def test_random_ids_in_one_request_do_not_change_who_is_meant_in_another(home):
    workspace = Workspace.create(home)
    record_each(workspace, "othello", "api", [Handed([game(0, "Ann", "bob", id="0")], set())])
    coded = [game(2, "aB3xK9", "zQ8wR2", id="2"), game(3, "mN4vC7", "pL5kJ1", id="3")]
    requests = [Handed([game(1, "ANN", "bob", id="1")], set()), Handed(coded, set())]
    record_each(workspace, "othello", "api", requests)
    assert api.sql("select count(distinct player_id) from seats", home=home).item() == 6


def test_a_turn_that_never_comes_fails_only_the_request_that_waited_for_it():
    @asynccontextmanager
    async def turn():
        if next(turns) == 1:  # of a request that the first has taken along
            await arrived.wait()
            raise TimeoutError
        await asyncio.sleep(0)
        yield

    async def work(items):
        return items

    async def ask():
        together = Together(3)
        first = await asyncio.gather(*(together("k", x, turn, work) for x in "ab"))
        arrived.set()
        return [*first, await together("k", "c", turn, work)]

    turns, arrived = itertools.count(), asyncio.Event()
    assert asyncio.run(ask()) == ["a", "b", "c"]
