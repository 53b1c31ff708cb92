"""The lake's games a page at a time, and its players by name, for the web app."""

from plylake.server.arcade.match import Json
from plylake.server.dates import played_on
from plylake.warehouse.batches import live_sources
from plylake.warehouse.catalog import LakeFiles, fetch
from plylake.warehouse.queries import read_files
from plylake.warehouse.schema import OWN_SOURCE
from plylake.warehouse.workspace import Workspace, checked_name

PAGE, MOST_PLAYERS = 25, 20

_PAGE = f"""
    with page as (
        select game, source, game_id, played_at, source_order, n_moves, tags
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
    select game, source, game_id::varchar as game_id, played_at, tags, n_moves, seats
    from page join sides using (game_id)
    order by played_at desc nulls last, game, source, source_order desc
"""
# Some letters are not taken apart into a plain one and an accent.
_PLAIN = "translate(lower(strip_accents({})), 'øł\u0131đħ\u2019\u2018', 'olidh''''')"
# Only names that were kept. To look a hash up would tell whether anybody of that name has played.
_NAMED = f"""
    select game, source, player_id, name from ({{players}})
    where list_bool_and([
        contains({_PLAIN.format("name")}, {_PLAIN.format("word")}) for word in $words
    ])
"""
_FOUND = f"""
    select game, source, player_id::varchar as id, name, count(distinct game_id) as games
    from ({{seats}}) join ({_NAMED}) using (game, source, player_id)
    group by game, source, player_id, name
    order by len(name) > $length, games desc, name, game, source
    limit {MOST_PLAYERS + 1}
"""


def list_games(
    workspace: Workspace,
    game: str | None,
    source: str | None,
    name: str,
    player_id: int | None,
    offset: int,
) -> Json:
    """The latest first. With `name`, those of the players who have each of its words in theirs."""
    game = checked_name(game, "a game") if game else "*"
    source = checked_name(source, "a source") if source else "*"
    with read_files(workspace) as connection:
        sources = [each for each in live_sources(workspace) if each[1] != OWN_SOURCE]
        files = LakeFiles(workspace, game, source)
        selects = {table: files.select(table) for table in ("games", "seats", "players")}
        theirs, values, found = "", dict[str, object](offset=offset), []
        if player_id is not None:
            theirs, values["id"] = "where player_id = $id", player_id
        elif words := name.replace(",", " ").split():
            theirs = f"semi join ({_NAMED.format(**selects)}) using (game, source, player_id)"
            values["words"], asked = words, {"words": words, "length": len(" ".join(words))}
            found = fetch(connection, _FOUND.format(**selects), asked).to_dicts()
        chosen = f"game_id in (select game_id from ({selects['seats']}) {theirs})"
        games = fetch(
            connection, _PAGE.format(**selects, chosen=chosen if theirs else "true"), values
        )
    return {
        "games": games.with_columns(played_on(games)).drop("tags", "played_at")[:PAGE].to_dicts(),
        "has_more": len(games) > PAGE,
        "sources": sources,
        "players": found[:MOST_PLAYERS],
        "has_more_players": len(found) > MOST_PLAYERS,
    }
