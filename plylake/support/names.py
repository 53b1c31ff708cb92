"""One spelling for each player's name, so that sources can be joined on it."""

import unicodedata


def normalise(name: str) -> str:
    """Lower case, with letters and digits only: `ÅBERG, Éva` and `Aberg Eva` agree.

    Digits stay because they are all that tells `bot1` from `bot2`.
    """
    # Accents are U+0300 to U+036F. Other scripts' marks are part of their letters.
    kept = (
        character
        for character in unicodedata.normalize("NFKD", name).casefold()
        if unicodedata.category(character)[0] in "LMN" and not "\u0300" <= character <= "\u036f"
    )
    return "".join(kept) or name
