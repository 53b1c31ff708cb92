"""The ways in which a table's columns may be divided among seats that lie side by side."""

from collections.abc import Iterator, Sequence

from plylake.ingest.drafting.sample import Field

Side = tuple[str, ...]  # the words for it
Words = dict[Field, list[str]]  # a side's fields, and their names without the side's word

WHITE = ("white", "w", "weiss", "blancs", "blancas", "bianco", "wit")
BLACK = ("black", "b", "schwarz", "noirs", "negras", "nero", "zwart")
DECIDED = (("winner",), ("loser",))
OPPONENT = ("opponent", "opp", "vs")
SIDES: tuple[Sequence[Side], ...] = (
    (WHITE, BLACK),
    (("home",), ("away",)),
    (("red",), ("blue",)),
    DECIDED,
    (("a",), ("b",)),
    [(str(number),) for number in range(9)],
)


def _marked(fields: Sequence[Field], side: Side) -> Words:
    found = (each for each in fields if set(side) & set(each.words))
    return {each: [word for word in each.words if word not in side] for each in found}


def _twins(fields: Sequence[Field]) -> tuple[Words, Words]:
    """A heading that comes twice, as Rtg does, has _2 the second time."""
    named = {each.reference: each for each in fields}
    firsts = [each for each in fields if f"{each.reference}_2" in named]
    seconds = {named[f"{each.reference}_2"]: each.words for each in firsts}
    return {each: each.words for each in firsts}, seconds


def divisions(fields: Sequence[Field], colours: Sequence[str]) -> Iterator[dict[Side, Words]]:
    """The likeliest first. Seats are in the order of the rules' `colours`, else of the columns."""
    ruled = [next((each for each in (WHITE, BLACK) if name in each), (name,)) for name in colours]
    twins = _twins(fields)
    for sides in (ruled, *SIDES):
        found = {side: words for side in sides if (words := _marked(fields, side))}
        in_file = sorted(found, key=lambda side: min(map(fields.index, found[side])))
        if len(found) == 2 and not sides[0][0].isdigit():
            for side, own in zip(in_file, twins, strict=True):
                found[side] = own | found[side]
        yield {side: found[side] for side in (in_file if sides == (WHITE, BLACK) else found)}
    yield {("1",): twins[0], ("2",): twins[1]}
    theirs = _marked(fields, OPPONENT)
    # The player's own columns are not marked, so only those that the opponent has too are told.
    alike = [[], ["player"], ["name"], ["colour"], ["color"], *theirs.values()]
    plain = {each: [word for word in each.words if word != "my"] for each in fields}
    own = {each: words for each, words in plain.items() if each not in theirs and words in alike}
    yield {("player",): own, OPPONENT: theirs}
