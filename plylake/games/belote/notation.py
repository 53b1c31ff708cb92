"""Cards as `JS`, `TH` or `10H`, and calls as `pass`, `80S`, `capotH`, `coinche`, `surcoinche`."""

import re

from plylake.games.belote.auction import VALUES
from plylake.games.belote.cards import CARDS, SUIT_NAMES, card_name

_LEVELS = (*VALUES[1:-1], "capot")
_NAMES = (
    *map(card_name, range(CARDS)),
    "pass",
    *(f"{level}{suit}" for level in _LEVELS for suit in SUIT_NAMES),
    "coinche",
    "surcoinche",
)
_ACTIONS = {name.upper(): action for action, name in enumerate(_NAMES)}
_ACTIONS |= {f"10{suit}": _ACTIONS[f"T{suit}"] for suit in SUIT_NAMES}
_SIGNS = str.maketrans("♠♥♦♣", SUIT_NAMES, "\ufe0f")

WORD_PATTERN = r"[^\s,;|]+"


def notation(action: int) -> str:
    return _NAMES[action] if 0 <= action < len(_NAMES) else str(action)


def parse(text: str) -> list[int]:
    actions = []
    for word in re.findall(WORD_PATTERN, text):
        if (action := _ACTIONS.get(word.translate(_SIGNS).upper())) is None:
            raise ValueError(
                f"expected a card such as JS or a call such as 80S, found {word[:20]!r}"
            )
        actions.append(action)
    return actions
