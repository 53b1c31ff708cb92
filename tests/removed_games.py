"""A checkout may delete any game but the demo's. The tests that use that game then do not run.

Those are the tests in tests/games/NAME/, and any other that takes the game as its example.
"""

import ast
import re
from functools import cache

from plylake.rules.registry import spec_of

# How a test names each game: by its name, its corpora or its formats.
WORDS = {
    "backgammon": r"backgammon|'mat'",
    "belote": r"belote",
    "chess": r"chess|'pgn'|extends: pgn",
    "connect_four": r"connect_four|community",
    "four_in_a_row": r"four_in_a_row|'boards'",
    "go": r"sgf",
    "leduc_holdem": r"leduc",
    "nethack": r"nethack|xlogfile",
    "starcraft": r"starcraft|skillcraft",
    "tetrio": r"tetrio",
}
REMOVED = [game for game in WORDS if spec_of(game).folder is None]


@cache
def _definitions(path):
    """The source behind each of a module's names. A test's parameters are left out."""
    found = {}
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = ast.unparse(node.body) + ast.unparse(getattr(node, "args", []))
        elif isinstance(node, ast.Assign):
            found |= dict.fromkeys(re.findall(r"\w+", ast.unparse(node.targets)), ast.unparse(node))
    return found


def removed_game_of(item):
    waiting, text = dict(_definitions(item.path)), item.originalname
    while used := waiting.keys() & set(re.findall(r"\w+", text)):
        text += "".join(f"\n{waiting.pop(name)}" for name in used)
    text += repr(getattr(getattr(item, "callspec", None), "params", ""))
    return next((game for game in REMOVED if re.search(WORDS[game], text, re.IGNORECASE)), None)


def is_of_a_removed_game(path):
    if path.is_dir():
        return path.parent.name == "games" and path.name in REMOVED
    imports = [f"\nfrom plylake.games.{game}" for game in REMOVED]
    return path.suffix == ".py" and any(each in path.read_text() for each in imports)
