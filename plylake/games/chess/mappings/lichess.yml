# The monthly dumps at database.lichess.org, and games exported from the site as PGN or JSON.
extends: pgn
format: lichess
signature: '\[Site "https://lichess\.org/|"createdAt"'
namespace: lichess
id: replace(game_address, 'lichess.org/', '')
former_ids:
  - >
    nullif(regexp_extract(
      regexp_replace(coalesce(GameURL, Site), '/(analysis|practice|training)$', ''),
      'lichess\.org/(\w{8})$', 1), '')
missing: [Anonymous]
# As a tag and not the key, so that a mapping that extends this one may give a tag of that name.
tags:
  mode: speed_class
