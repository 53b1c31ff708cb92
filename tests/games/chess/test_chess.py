"""Chess, against published counts and against python-chess."""

import random

import chess
import chess.variant
import numpy as np
import pytest
from helpers import after, as_lists, legal
from hypothesis import given
from hypothesis import strategies as st
from perft import perft

from plylake.games.chess.notation import CODES
from plylake.games.chess.rules import CHESS
from plylake.rules.facts import position_key, rule_facts
from plylake.rules.interface import OVER
from plylake.rules.playout import random_games
from plylake.rules.replay import FINISHED, UNFINISHED, Steps, replay

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -"

# From the Chess Programming Wiki's "Perft Results": a setup, a depth and the count.
PERFT = [
    (chess.STARTING_FEN, 5, 4865609),
    (KIWIPETE, 4, 4085603),
    ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", 6, 11030083),
    ("r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1", 4, 422333),
    ("rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8", 4, 2103487),
    ("r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 10", 4, 3894594),
]

# Positions in which every mate in one is of an unusual kind.
ODD_MATES = {
    "castling": ("8/8/8/8/8/8/R7/R3K2k w Q -", "O-O-O#"),
    "castling rook's file": ("4rkr1/4p1p1/8/8/8/8/8/4K2R w K -", "O-O#"),
    "underpromotion": ("6nb/5Ppk/6pp/8/8/8/8/K7 w - -", "f8=N#"),
    "en passant": ("8/8/7p/1R3Ppk/6pp/8/8/KB6 w - g6", "fxg6#"),
    "discovered": ("6bk/7p/8/8/8/2K5/8/B7 w - -", "Kd3#"),
    "seventy-fifth move": ("6k1/5ppp/8/8/8/8/8/R3K3 w - - 149 99", "Ra8#"),
}
THREE_QUEENS = "1k6/8/8/8/4Q2Q/8/8/K6Q w - -"
WORTH = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}


def replayed(text, setup=None):
    return replay(CHESS, Steps.of_lists([CHESS.parse(text)]), CHESS.position(setup))


def san(game):
    return " ".join(map(CHESS.notation, game.written))


def move_of(action):
    return chess.Move(action % 64, action // 64 % 64, action // 4096 or None)


def is_over(board):
    return board.halfmove_clock >= 150 or not any(board.legal_moves)


def pushed(board, move):
    board = board.copy(stack=False)
    board.push(move)
    return board


def can_mate(board):
    for move in [] if is_over(board) else list(board.legal_moves):
        board.push(move)
        mated = board.is_checkmate()
        board.pop()
        if mated:
            return True
    return False


def material(board, colour):
    return sum(worth * len(board.pieces(piece, colour)) for piece, worth in WORTH.items())


def plain_facts(board, move):
    then = pushed(board, move)
    return {
        "n_legal": board.legal_moves.count(),
        "took_win": then.is_checkmate(),
        "is_white": board.turn == chess.WHITE,
        "piece": board.piece_type_at(move.from_square),
        "is_capture": board.is_capture(move),
        "is_castling": board.is_castling(move),
        "is_promotion": move.promotion is not None,
        "was_in_check": board.is_check(),
        "gave_check": then.is_check(),
        "own_material": material(then, board.turn),
        "opponent_material": material(then, then.turn),
    }


def tactical_facts(board, move):
    return {
        "had_win": can_mate(board),
        "could_give_win": any(can_mate(pushed(board, each)) for each in board.legal_moves),
        "gave_win": can_mate(pushed(board, move)),
    }


def boards_of(game, setups):
    """python-chess's board before each step, and at the end of each game."""
    before, ends = [], []
    for setup, actions in zip(setups, as_lists(game.steps), strict=True):
        board = chess.Board(setup)
        for action in actions:
            before.append(board)
            board = pushed(board, move_of(action))
        ends.append(board)
    return before, ends


def assert_every_move_agrees(setup):
    board, start = chess.Board(setup), CHESS.position(setup)
    actions = legal(CHESS, start[0])
    assert set(map(move_of, actions)) == (set() if is_over(board) else set(board.legal_moves))
    starts = np.repeat(start, len(actions))
    texts = [board.san(move_of(action)) for action in actions]
    game = replay(CHESS, Steps.of_lists([CHESS.parse(text) for text in texts]), starts)
    assert game.steps.actions.tolist() == actions
    assert san(game) == " ".join(texts)
    had_win = rule_facts(CHESS, game.states[:1], game.steps.actions[:1])["had_win"]
    assert had_win.any() == can_mate(board)


@pytest.fixture(scope="module")
def played():
    """Whole games, then short ones from positions that are rich in the rarer moves."""
    rng, games = random.Random(0), as_lists(random_games(CHESS, 16))
    setups = [chess.STARTING_FEN] * len(games)
    for setup in [setup for setup, _, _ in PERFT] * 20:
        state, actions = CHESS.position(setup)[0], []
        while len(actions) < 12 and state["actor"] != OVER:
            actions.append(rng.choice(legal(CHESS, state)))
            state = after(CHESS, state, actions[-1])
        setups.append(setup)
        games.append(actions)
    game = replay(CHESS, Steps.of_lists(games), np.concatenate(list(map(CHESS.position, setups))))
    return game, *boards_of(game, setups), rule_facts(CHESS, game.states, game.steps.actions)


@pytest.mark.parametrize(("setup", "depth", "count"), PERFT, ids=range(1, 7))
def test_perft_matches_the_published_counts(setup, depth, count):
    assert perft(CHESS, depth, setup, early_ends=False) == count


def test_legal_moves_and_both_notations_agree_with_python_chess(played):
    game, boards, _, _ = played
    steps = zip(boards, game.states, game.steps.actions.tolist(), game.written, strict=True)
    for board, state, action, code in steps:
        assert set(map(move_of, legal(CHESS, state))) == set(board.legal_moves)
        assert CHESS.notation(action) == move_of(action).uci()
        assert CHESS.notation(code) == board.san(move_of(action))
        assert state["actor"] == (board.turn == chess.BLACK)


def test_endings_and_payoffs_agree_with_python_chess(played):
    game, boards, ends, _ = played
    assert not any(map(is_over, boards))
    assert (game.endings == FINISHED).tolist() == list(map(is_over, ends))
    white = [board.is_checkmate() * (-1 if board.turn == chess.WHITE else 1) for board in ends]
    assert game.payoffs.tolist() == [[payoff, -payoff] for payoff in white]
    assert set(white) == {-1, 0, 1}


def test_positions_share_a_key_exactly_when_they_are_the_same(played):
    game, boards, _, facts = played
    keys, positions = facts["position_key"].tolist(), [board.epd() for board in boards]
    assert len(set(keys)) == len(set(positions)) == len(set(zip(keys, positions, strict=True)))
    for row, board in enumerate(boards):
        start = CHESS.position(board.fen(en_passant="fen"))
        assert start[0] == game.states[row]
        assert position_key(CHESS, start) == keys[row]


def test_each_moves_own_facts_agree_with_python_chess(played):
    game, boards, _, facts = played
    moves = map(move_of, game.steps.actions.tolist())
    expected = list(map(plain_facts, boards, moves))
    for name in expected[0]:
        assert facts[name].tolist() == [each[name] for each in expected], name
        assert facts[name].any()


def test_mates_in_one_agree_with_python_chess(played):
    game, boards, _, facts = played
    assert facts["had_win"][::2].tolist() == list(map(can_mate, boards[::2]))
    rng = np.random.default_rng(0)
    for among in (facts["gave_win"], facts["could_give_win"], ~facts["could_give_win"]):
        for row in rng.choice(np.flatnonzero(among), 40):
            expected = tactical_facts(boards[row], move_of(int(game.steps.actions[row])))
            assert {name: facts[name][row] for name in expected} == expected


@pytest.mark.parametrize(("setup", "mate"), ODD_MATES.values(), ids=ODD_MATES)
def test_odd_mates_are_seen(setup, mate):
    game = replayed(mate.rstrip("#"), setup)
    assert (san(game), game.payoffs.tolist()) == (mate, [[1, -1]])
    assert_every_move_agrees(setup)
    assert_every_move_agrees(chess.Board(setup).mirror().fen())


@pytest.mark.parametrize(
    "setup",
    [
        THREE_QUEENS,
        "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - -",  # 218 moves
        "8/8/8/KPp4r/8/8/8/7k w - c6",  # taking en passant would bare the king
        "8/8/8/1Pp5/3K4/8/8/7k w - c6",  # taking en passant ends the check
        "4k3/8/8/8/1b6/8/3N4/4K1N1 w - -",  # a pinned knight needs no telling apart
        "r3k2r/8/8/8/8/8/1p4p1/R3K2R w KQkq -",  # castling through an attack
    ],
)
def test_every_move_of_an_awkward_position_agrees_with_python_chess(setup):
    assert_every_move_agrees(setup)


def test_a_key_counts_en_passant_only_when_the_capture_is_legal():
    def key(setup):
        return position_key(CHESS, CHESS.position(setup))

    assert key("8/8/8/KPp4r/8/8/8/7k w - c6") == key("8/8/8/KPp4r/8/8/8/7k w - - 200 300")
    assert key("8/8/8/KPp5/8/8/8/7k w - c6") != key("8/8/8/KPp5/8/8/8/7k w - -")


@pytest.mark.parametrize(
    ("setup", "text", "ending"),
    [
        ("7k/8/8/5Q2/8/8/8/K7 w - -", "Qf7", FINISHED),
        ("7k/5Q2/8/8/8/8/8/K7 b - -", "", FINISHED),
        ("7k/8/8/5Q2/8/8/8/K7 w - - 149 99", "Qf8+", FINISHED),
        ("7k/8/8/5Q2/8/8/8/K7 w - - 148 99", "Qf8+", UNFINISHED),
        ("7k/8/8/8/8/8/8/K7 w - -", "Ka2 Kh7", UNFINISHED),
        (None, "Nf3 Nf6 Ng1 Ng8 " * 6, UNFINISHED),
    ],
)
def test_only_stalemate_and_the_75_move_rule_draw_a_game(setup, text, ending):
    game = replayed(text, setup)
    assert (game.endings[0], game.payoffs.tolist()) == (ending, [[0, 0]])


@pytest.mark.parametrize("quiet", [147, 149, 150, 400])
def test_a_game_played_on_past_the_75_move_rule_is_left_to_its_record(quiet):
    game = replayed("Kf8 Ra7 Kg8 Rb7 Kf8", f"4k3/8/8/8/8/8/8/R3K3 b - - {quiet} 220")
    assert (san(game), game.endings[0]) == ("Kf8 Ra7 Kg8 Rb7 Kf8", UNFINISHED)
    assert game.states["actor"].tolist() == [1, 0, 1, 0, 1]


def test_a_mate_on_the_seventy_fifth_move_still_ends_the_game():
    setup, mate = ODD_MATES["seventy-fifth move"]
    assert replayed(f"{mate} h6", setup).faults == {
        0: "move 2 (h6) comes after the end of the game"
    }


def test_castling_rights_that_the_pieces_rule_out_are_ignored():
    stale = CHESS.position("4k3/8/8/8/8/8/8/1R2K2R w KQkq - 0")
    assert stale == CHESS.position("4k3/8/8/8/8/8/8/1R2K2R w K - 0 1")


def test_an_n_after_a_move_is_a_novelty_unless_a_pawn_promotes():
    game = replayed("b8N Kh7 Rc8N Kg6N", "7k/1P6/8/8/8/8/8/K1R5 w - -")
    assert san(game) == "b8=N Kh7 Rc8 Kg6"


def test_an_action_is_its_origin_target_and_promotion():
    assert CHESS.parse("e2e4 e7e8q") == [12 + 64 * 28, 52 + 64 * 60 + 4096 * 5]


@pytest.mark.parametrize(
    "text",
    [
        "1. e4 Nf6 2. e5 d5 3. exd6 Qxd6 4. Bb5+ c6 5. Nf3 cxb5 6. O-O 1-0",
        "1.e4 1...Nf6 2.e5 2... d5 3.ed6 e.p. Qd6 4.Bb5 c6 5.Nf3 cb5 6.0-0 ½-½",
        "e4! Nf6?! e5!! d5?? exd6e.p. Q:d6 $2 Bb5+!? c6 !? -+ Ngf3$4 c6xb5 o-o 1/2-1/2",
        "e2-e4, Ng8-f6, e4-e5, d7-d5, e5xd6ep, Qd8xd6, Bf1-b5+, c7-c6, N1f3, c6xb5, Ke1-g1 *",
        "e2e4 g8f6 e4e5 d7d5 e5d6 d8d6 f1b5 c7c6 g1f3 c6b5 e1g1\n0-1",
        "1. ♙e4 1… ♞f6 Pe5 d5 e×d6 ♛xd6 ♗b5+ c6 ♘f3 xb5 O-O",
        "e4N nf6= e5+= d5=/+ eXd6± Qd6: Bb5++- c6!?TN Nf3+\u2212 cxb5-+ OO∞ 0.5-0.5",
        "e4 +/- Nf6 N e5 =/∞ d5 ⩱ exd6 → Qxd6 Bb5† c6 Nf3 cxb5 0\u20130 1 - 0 ",
    ],
)
def test_one_game_reads_the_same_in_every_notation(text):
    assert san(replayed(text)) == "e4 Nf6 e5 d5 exd6 Qxd6 Bb5+ c6 Nf3 cxb5 O-O"


@pytest.mark.parametrize("text", ["b8=B", "b8B", "b8b", "b8(B)", "b8/♗", "b7b8b", "b7-b8=B"])
def test_a_promotion_reads_the_same_in_every_notation(text):
    assert san(replayed(text, "7k/1P6/8/8/8/8/8/K7 w - -")) == "b8=B"


@pytest.mark.parametrize(
    ("setup", "text", "fault"),
    [
        (None, "e4 e5 Nf3 Nc6 d3 d6 Nf3", "move 7 (Nf3) is illegal"),
        (None, "e4 e5 Nf3 Nc6 d3 d6 Nd2", "move 7 (Nd2) is ambiguous"),
        (None, "e4 d5 d5", "move 3 (d5) is illegal"),
        (None, "e4=Q", "move 1 (e4=Q) is illegal"),
        (None, "e7e5", "move 1 (e7e5) is illegal"),
        (None, "O-O-O+", "move 1 (O-O-O+) is illegal"),
        (None, "f3 e5 g4 Qh4 a3", "move 5 (a3) comes after the end of the game"),
        (KIWIPETE, "Kg1", "move 1 (Kg1) is illegal"),
        (THREE_QUEENS, "Qhe1", "move 1 (Qhe1) is ambiguous"),
        ("7k/1P6/8/8/8/8/8/K7 w - -", "b8", "move 1 (b8) is illegal"),
        ("7k/8/8/8/8/8/8/K3R3 w - -", "O-O", "move 1 (O-O) is illegal"),
    ],
)
def test_a_fault_names_the_move_as_it_was_written(setup, text, fault):
    assert replayed(text, setup).faults == {0: fault}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        *((f"1. e4 {null}", "null move") for null in ("Z0", "--", "0000", "1...--")),
        ("B@b6", "drop"),
        ("e4 1-0 e5", "after the result"),
        *((text, "expected a move") for text in ("e9", "1e4", "e8=K", "Sf3", "12", "e4" * 999)),
    ],
    ids=lambda text: text[:12],
)
def test_bad_text_is_refused_with_a_short_reason(text, reason):
    with pytest.raises(ValueError, match=reason) as refusal:
        CHESS.parse(text)
    assert len(str(refusal.value)) < 80


@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        ("4k3/8/8/8/8/8/8/4K3 w -", "4 to 6 fields"),
        ("4k3/8/8/8/8/8/4K3 w - -", "8 ranks"),
        ("4k4/8/8/8/8/8/8/4K3 w - -", "rank 8"),
        ("4k3/8/8/8/8/8/8/4K2. w - -", "rank 1"),
        ("8/8/8/8/8/8/8/4K3 w - -", "Black must have one king"),
        ("4k3/8/8/8/8/8/8/K3K3 w - -", "White must have one king"),
        ("P3k3/8/8/8/8/8/8/4K3 w - -", "pawn on the first or last rank"),
        ("p3k3/8/8/8/8/8/8/4K3 w - -", "pawn on the first or last rank"),
        ("4k3/8/8/8/8/P7/PPPPPPPP/4K3 w - -", "more than 8 pawns"),
        ("4k3/8/8/8/8/NNNNNNNN/NNNNNNNN/4K3 w - -", "more than 16 pieces"),
        ("4k3/8/8/8/8/8/8/4K3 W - -", "side to move"),
        ("4k3/8/8/8/8/8/8/K3R3 w - -", "not to move is in check"),
        ("8/8/8/8/8/8/8/Kk6 b - -", "not to move is in check"),
        ("4k3/8/8/8/8/8/8/4K2R w KK -", "expected castling rights"),
        (chess.STARTING_FEN.replace("KQkq", "HAha"), "Chess960"),
        ("bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w KQkq - 0 1", "Chess960"),
        ("4k3/8/8/8/4P3/8/8/4K3 w - e3", "on rank 6"),
        ("4k3/8/8/3PP3/8/8/8/4K3 w - e6", "no pawn can just have skipped"),
        ("4k3/4p3/8/3Pp3/8/8/8/4K3 w - e6", "no pawn can just have skipped"),
        ("4k3/8/8/8/8/8/8/4K3 w - - -1 1", "whole numbers"),
    ],
)
def test_a_bad_fen_is_refused_with_its_reason(setup, reason):
    with pytest.raises(ValueError, match=reason):
        CHESS.position(setup)


@pytest.mark.parametrize(
    ("setup", "name"),
    [
        (chess.variant.CrazyhouseBoard.starting_fen, "Crazyhouse"),
        ("4k3/8/8/8/8/8/8/4K3/Qp w - - 0 1", "Crazyhouse"),
        ("4k3/8/8/8/8/8/8/Q~3K3 w - - 0 1", "Crazyhouse"),
        (chess.variant.ThreeCheckBoard.starting_fen, "Three-check"),
        (f"{chess.STARTING_FEN} +0+0", "Three-check"),
        (chess.variant.HordeBoard.starting_fen, "Horde"),
        (chess.variant.RacingKingsBoard.starting_fen, "Racing Kings"),
    ],
)
def test_a_variants_fen_is_refused_by_name(setup, name):
    with pytest.raises(ValueError, match=f"is for {name}"):
        CHESS.position(setup)


def test_scattered_pieces_are_refused_or_play_as_in_python_chess():
    rng, accepted = random.Random(0), 0
    for _ in range(1000):
        board = chess.Board(None)
        board.turn = rng.random() < 0.5
        letters = ["K", "k", *rng.choices("PPNBRQppnbrq", k=rng.randrange(20))]
        for square, letter in zip(rng.sample(range(64), len(letters)), letters, strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(letter))
        try:
            CHESS.position(board.fen())
        except ValueError:
            assert not board.is_valid()
            continue
        accepted += 1
        assert_every_move_agrees(board.fen())
    assert accepted > 200


@given(st.integers(0, len(KIWIPETE)), st.integers(0, 2), st.text("KQPkqp18/ -wbe36", max_size=2))
def test_a_damaged_fen_is_refused_or_plays_as_in_python_chess(at, cut, inserted):
    setup = KIWIPETE[:at] + inserted + KIWIPETE[at + cut :]
    try:
        start = CHESS.position(setup)
    except ValueError:
        return
    assert_every_move_agrees(setup)
    assert start["actor"] != OVER


@given(st.text() | st.text("abehNKQO0128x=+#-./ ", max_size=8))
def test_any_text_is_read_or_refused_briefly(text):
    for read in (replayed, CHESS.position):
        try:
            read(text)
        except ValueError as refusal:
            assert len(str(refusal)) < 200


@given(st.lists(st.integers(0, CODES) | st.integers(-(2**63), 2**63 - 1), min_size=1))
def test_any_number_with_a_real_moves_squares_is_a_legal_move_or_a_fault(numbers):
    start = CHESS.position(KIWIPETE)
    actions = legal(CHESS, start[0])
    codes = [[number >> 15 << 15 | action] for number in numbers for action in actions]
    game = replay(CHESS, Steps.of_lists(codes), np.repeat(start, len(codes)))
    assert set(game.steps.actions.tolist()) <= set(actions)
    assert len(game.states) + len(game.faults) == len(codes)
