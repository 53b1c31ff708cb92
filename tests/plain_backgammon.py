"""Backgammon's moves in plain Python, straight from the rule book, to check the kernel against.

A position is the mover's 26 counts and the opponent's, each from off (0) to the bar (25).
"""


def _one_die(position, die):
    own, other = position
    occupied = [point for point in range(1, 26) if own[point]]
    for origin in [25] if own[25] else occupied:
        target = origin - die
        if target > 0 and other[25 - target] > 1:
            continue
        if target <= 0 and (max(occupied) > 6 or (target < 0 and origin < max(occupied))):
            continue
        mine, theirs = list(own), list(other)
        mine[origin] -= 1
        mine[max(target, 0)] += 1
        if target > 0 and other[25 - target]:
            theirs[25 - target], theirs[25] = 0, theirs[25] + 1
        yield tuple(mine), tuple(theirs)


def _as_far_as_possible(position, dice):
    """How many of `dice` can be played in that order, and where they lead."""
    used, reached = 0, {position}
    for die in dice:
        further = {new for old in reached for new in _one_die(old, die)}
        if not further:
            break
        used, reached = used + 1, further
    return used, reached


def positions_after(position, roll):
    """With no legal play, that is `position` itself."""
    high, low = divmod(roll, 10)
    if high == low:
        return _as_far_as_possible(position, [high] * 4)[1]
    high_used, high_first = _as_far_as_possible(position, [high, low])
    low_used, low_first = _as_far_as_possible(position, [low, high])
    if high_used == low_used == 2:
        return high_first | low_first
    return high_first if high_used >= low_used else low_first
