"""How one source's games and players get their ids."""

from dataclasses import dataclass

import polars as pl

from plylake.warehouse import ids


@dataclass(frozen=True)
class Naming:
    source: str
    namespace: str
    secret: bytes

    def game_ids(self, game: str, source_game_ids: pl.Series) -> pl.Series:
        hashes = [ids.game_id(game, self.source, each) for each in source_game_ids.to_list()]
        return pl.Series(hashes, dtype=pl.Int64)

    def player_ids(self, names: pl.Series) -> pl.Series:
        known = names.drop_nulls().unique().to_list()
        hashes = [ids.player_id(self.secret, self.namespace, name) for name in known]
        places = names.cast(pl.String).cast(pl.Enum(known)).to_physical()
        return pl.Series(names.name, hashes, pl.Int64).gather(places)

    def with_player_ids(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(player_id=self.player_ids(rows["name"]))
