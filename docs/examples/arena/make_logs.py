"""Write the logs of Arena, a made-up two-against-two game, into the current folder.

Every player has a true skill, which only truth.csv records.
"""

import csv
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

chance = random.Random(0)

Row = dict[str, object]


@dataclass(frozen=True)
class Player:
    name: str
    skill: float  # Elo
    habits: tuple[float, ...]  # what is theirs alone in each figure, whatever their skill


def draw_players(kind: str, count: int, spread: float) -> list[Player]:
    return [
        Player(
            f"{kind}{n}", chance.gauss(1500, spread), tuple(chance.gauss(0, 0.4) for _ in range(3))
        )
        for n in range(count)
    ]


def figures(player: Player, form: float) -> Row:
    speed, aim, focus = ((form - 1500) / 300 + h + chance.gauss(0, 1) for h in player.habits)
    return {
        "apm": round(120 * math.exp(0.2 * speed)),
        "accuracy": round(1 / (1 + math.exp(-0.4 * aim)), 3),
        "idle_s": round(20 * math.exp(-0.3 * focus), 1),
    }


def play(players: list[Player], rounds: int) -> Iterator[Row]:
    """Each round puts everybody into a match at random."""
    queue = [player for _ in range(rounds) for player in chance.sample(players, len(players))]
    for match in range(len(queue) // 4):
        four = queue[4 * match : 4 * match + 4]
        forms = [chance.gauss(player.skill, 60) for player in four]
        lead = (forms[0] + forms[1] - forms[2] - forms[3]) / 2
        winner = "red" if chance.random() < 1 / (1 + 10 ** (-lead / 400)) else "blue"
        for player, form, side in zip(four, forms, ("red", "red", "blue", "blue"), strict=True):
            yield {
                "match": match,
                "started": datetime(2025, 3, 1) + timedelta(minutes=10 * match),
                "player": player.name,
                "side": side,
                "won": int(side == winner),
                # The first side to ten kills wins.
                "kills": 5 if side == winner else chance.randrange(5),
                **figures(player, form),
            }


def write(file: str, rows: list[Row]) -> None:
    with Path(file).open("w", newline="") as out:
        writer = csv.DictWriter(out, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def main() -> None:
    bots = draw_players("bot", 60, spread=350)
    people = draw_players("person", 120, spread=250)
    newcomers = draw_players("newcomer", 100, spread=250)
    mmr = {person.name: round(2 * chance.gauss(person.skill, 60)) for person in people}
    write("bots.csv", list(play(bots, 80)))
    write("people.csv", [{**row, "mmr": mmr[str(row["player"])]} for row in play(people, 12)])
    write("newcomers.csv", list(play(newcomers, 5)))
    everybody = bots + people + newcomers
    write("truth.csv", [{"player": each.name, "skill": round(each.skill)} for each in everybody])


if __name__ == "__main__":
    main()
