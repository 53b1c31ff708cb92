"""Ship the models of people that benchmarks/people.py has trained and scored. Not public.

python benchmarks/people.py CORPORA HOME othello/ratings chess/ratings
python tools/ship_people.py HOME
"""

import sys
from dataclasses import replace
from pathlib import Path

from plylake.judges.finding import choices_of, shipped_file
from plylake.skill.model import SkillModel

# The judges, the source that the games usually have in a lake, their scale and their publisher.
MODELS = {
    "othello": (
        ("fast", "strong"),
        "wthor",
        "othello_federation",
        "Fédération Française d'Othello",
    ),
    "chess": (("stated", "fast"), "lichess_rapid", "lichess_rapid", "Lichess"),
}


def main(home: str) -> None:
    for game, (judges, source, scale, publisher) in MODELS.items():
        told = {"ladder": source, "scale": scale, "publisher": publisher}
        for judge in judges:
            model = SkillModel.load(Path(home) / game / f"ratings-{judge}.zip")
            # To a workspace, its people are no site's, and their games have no place in its lake.
            about = model.about.model_copy(update=told | {"on_people": False, "last_game": None})
            name = "people.zip" if judge == choices_of(game)[0] else f"people-{judge}.zip"
            replace(model, about=about).save(shipped_file(game, name))


if __name__ == "__main__":
    main(*sys.argv[1:])
