"""Actions and written codes as integers. The lake stores actions, so this layout cannot change.

    1 to 4       PASS, DOUBLE, TAKE, DROP
    11 to 66     a roll, as chance gives it: 10 × the larger die + the smaller
    otherwise    a turn:  bits 0-6 its roll,  7 set,  8-51 up to four hops, the first lowest
    a hop        bits 0-4 its origin,  5-9 its target,  10 set if it is marked as a hit

In an action each hop uses one die and none is marked. Of all the ways to reach a position, the
action is the one that starts from the highest point, then with the larger die, and then moves from
the highest point again. In a written code a hop may use several dice, the order is free, and a
turn with no hops is a pass that states its roll. All codes are below 2**53, so they survive JSON.
"""

from plylake.support.jit import helper

PASS, DOUBLE, TAKE, DROP = 1, 2, 3, 4

ROLL_MASK, TURN, FIRST_HOP = 0x7F, 0x80, 8
POINT_BITS, POINT_MASK = 5, 0x1F
HIT, HOP_BITS, HOP_MASK = 0x400, 11, 0x7FF
MOST_HOPS = 4
CODES = 1 << FIRST_HOP + MOST_HOPS * HOP_BITS


@helper
def is_turn(code: int) -> bool:
    return 0 < code < CODES and code & TURN != 0


@helper
def hop_of(origin: int, target: int) -> int:
    return origin | target << POINT_BITS


@helper
def ends_of(hop: int) -> tuple[int, int]:
    """Its origin and target."""
    return hop & POINT_MASK, hop >> POINT_BITS & POINT_MASK


@helper
def hop_count(code: int) -> int:
    count = 0
    while code >> FIRST_HOP + count * HOP_BITS:
        count += 1
    return count


@helper
def hop_at(code: int, place: int) -> int:
    return code >> FIRST_HOP + place * HOP_BITS & HOP_MASK


@helper
def with_hop(code: int, place: int, hop: int) -> int:
    shift = FIRST_HOP + place * HOP_BITS
    return code & ~(HOP_MASK << shift) | hop << shift
