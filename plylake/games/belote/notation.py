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

_CARD = r"(?:[0-9A-Za-z]{1,2}[SHDCshdc♠♥♦♣]\ufe0f?[\s,]*)"
# Hands that are divided elsewhere than after eight cards are one word, which `parse` refuses.
_MISDEALT = rf"^\s*(?:(?:{_CARD}{{8}}[|;]?\s*){{1,3}}{_CARD}{{1,7}}|{_CARD}{{2,7}})[|;]"
WORD_PATTERN = rf"{_MISDEALT}|[^\s,;|]+"


def notation(action: int) -> str:
    return _NAMES[action] if 0 <= action < len(_NAMES) else str(action)


def parse(text: str) -> list[int]:
    actions = []
    for word in re.findall(WORD_PATTERN, text):
        if word.endswith(("|", ";")):
            *others, hand = re.split("[|;]", word[:-1])
            size = len(re.findall(_CARD, hand))
            raise ValueError(f"hand {len(others) + 1} has {size} cards, not 8")
        if (action := _ACTIONS.get(word.translate(_SIGNS).upper())) is None:
            raise ValueError(
                f"expected a card such as JS or a call such as 80S, found {word[:20]!r}"
            )
        actions.append(action)
    return actions
