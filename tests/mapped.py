"""Ingest some text through a mapping, and look at what was stored."""

import json
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from plylake import api


@dataclass
class Lake:
    folder: Path

    @property
    def home(self):
        return self.folder / "home"

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = "\n".join(map(json.dumps, content)) + "\n"
        if isinstance(content, str):
            content = dedent(content).lstrip("\n").encode()
        path.write_bytes(content)
        return path

    def ingest(self, mapping, data, name="data.csv", **options):
        """`data` is text, bytes, records for JSON Lines, or a path."""
        if isinstance(data, list):
            name = "data.jsonl"
        path = data if isinstance(data, Path) else self.write(name, data)
        return api.ingest(self.write("corpus.yml", mapping), path, home=self.home, **options)

    def rows(self, query):
        return api.sql(query, home=self.home).rows()

    def seats(self, columns):
        """With names, if they were kept."""
        return self.rows(
            f"""select {columns} from seats join games using (game, source, game_id)
            left join players using (game, source, player_id) order by source_order, seat"""
        )

    def moves(self, columns):
        return self.rows(
            f"""select {columns} from moves join games using (game, source, game_id)
            left join players using (game, source, player_id) order by source_order, ply"""
        )

    def reasons(self):
        return dict(self.rows("select position, reason from rejects"))
