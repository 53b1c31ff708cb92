"""Relay: a tiny game with all that Othello lacks. Four seats, two teams, a die and hidden cards.

Each seat is dealt a secret bonus of 0 or 1. On its turn a seat rolls a die with faces 0, 1, 1, 2
and then steps, or rests, once for each pip: so it may act twice in a row, and must pass on a 0.
A step moves its team on by 1, plus the bonus. The first team to reach 6 wins.
"""

import numpy as np

from plylake.rules import interface
from plylake.rules.interface import CHANCE, OVER, Game

STEP, REST, PASS = 0, 1, 9
ACTIONS = {"step": STEP, "rest": REST, "pass": PASS}
NAMES = {action: name for name, action in ACTIONS.items()}
SEATS, GOAL, MOST_TURNS = 4, 6, 16

STATE = np.dtype(
    [
        ("actor", "i1"),
        ("dealt", "i1"),
        ("turn", "i1"),
        ("pips", "i1"),
        ("bonus", "i1", SEATS),
        ("track", "i1", 2),
    ]
)


def start():
    states = np.zeros(1, STATE)
    states["actor"] = CHANCE
    return states


def legal(state, actions):
    if state.actor == OVER:
        return 0
    if state.actor == CHANCE and state.dealt == SEATS:
        actions[0], actions[1], actions[2], actions[3] = 0, 1, 1, 2
        return 4
    if state.actor != CHANCE and state.pips == 0:
        actions[0] = PASS
        return 1
    actions[0], actions[1] = 0, 1
    return 2


def play(state, action):
    if state.dealt < SEATS:
        state.bonus[state.dealt] = action
        state.dealt += 1
    elif state.actor == CHANCE:
        state.pips, state.actor = action, state.turn % SEATS
    else:
        team = state.actor % 2
        if action == STEP:
            state.track[team] += 1 + state.bonus[state.actor]
        state.pips = max(state.pips - 1, 0)
        if state.pips == 0:
            state.turn, state.actor = state.turn + 1, CHANCE
        if state.track[team] >= GOAL or state.turn == MOST_TURNS:
            state.actor = OVER


def payoff(state, seat):
    return float(state.track[seat % 2] - state.track[1 - seat % 2])


def view_key(state, seat):
    key = 0
    for part in (state.turn, state.pips, state.track[0], state.track[1], state.bonus[seat]):
        key = key * 32 + part
    return key


def measure(before, action, after, facts):
    facts[0] = after.track[before.actor % 2] - before.track[before.actor % 2]


def parse(text):
    return [ACTIONS[word] for word in text.split()]


RELAY = Game(
    name="relay",
    version=1,
    teams=(0, 1, 0, 1),
    state=STATE,
    start=start,
    operations={
        interface.legal: legal,
        interface.play: play,
        interface.payoff: payoff,
        interface.view_key: view_key,
        interface.measure: measure,
    },
    max_actions=4,
    max_steps=SEATS + 3 * MOST_TURNS,
    notation=lambda action: NAMES.get(action, str(action)),
    parse=parse,
    kind=lambda action: "pass" if action == PASS else "play",
    score=interface.win_draw_loss,
    facts={"advance": np.int8},
    pass_action=PASS,
)
