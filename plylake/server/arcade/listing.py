"""A page of the lake's games, the latest first."""

from plylake.ingest.namespaces import namespace_of
from plylake.server.arcade.frames import Json
from plylake.warehouse.batches import live_sources
from plylake.warehouse.catalog import LakeFiles, fetch
from plylake.warehouse.queries import read_files
from plylake.warehouse.register import Directory
from plylake.warehouse.schema import OWN_SOURCE
from plylake.warehouse.workspace import Workspace, checked_name

PAGE = 25

_PAGE = f"""
    with page as (
        select game, source, game_id, source_game_id, played_at, source_order, n_moves
        from ({{games}}) where {{chosen}}
        order by played_at desc nulls last, game, source, source_order desc
        limit {PAGE + 1} offset $offset
    ),
    names as (select player_id, any_value(name) as name from ({{players}}) group by player_id),
    sides as (
        select game_id,
            list({{{{'name': name, 'id': player_id::varchar, 'score': score}}}}
                order by seat) as seats
        from ({{seats}}) semi join page using (game_id) left join names using (player_id)
        group by game_id
    )
    select game, source, game_id::varchar as game_id, source_game_id, played_at, n_moves, seats
    from page join sides using (game_id)
    order by played_at desc nulls last, game, source, source_order desc
"""


def list_games(
    workspace: Workspace, game: str | None, source: str | None, player: str | None, offset: int
) -> Json:
    patterns = [
        checked_name(x, y) if x else "*" for x, y in ((game, "a game"), (source, "a source"))
    ]
    with read_files(workspace) as connection:
        sources = [each for each in live_sources(workspace) if each[1] != OWN_SOURCE]
        files = LakeFiles(workspace, *patterns)
        selects = {name: files.select(connection, name) for name in ("games", "seats", "players")}
        chosen, values = "true", dict[str, object](offset=offset)
        if player and sources:
            namespaces = {namespace_of(workspace, *each) or each[0] for each in sources}
            find = Directory(workspace).player_ids
            values["ids"] = [x for each in namespaces for x in find(each, player)]
            chosen = (
                f"game_id in (select game_id from ({selects['seats']}) where player_id in $ids)"
            )
        games = fetch(connection, _PAGE.format(**selects, chosen=chosen), values).to_dicts()
    return {"games": games[:PAGE], "has_more": len(games) > PAGE, "sources": sources}
