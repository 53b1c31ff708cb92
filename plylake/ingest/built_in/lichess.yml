# The monthly dumps at database.lichess.org, and games exported from the site.
extends: pgn
namespace: lichess
id: >
  nullif(regexp_extract(
    regexp_replace(coalesce(GameURL, Site), '/(analysis|practice|training)$', ''),
    'lichess\.org/(\w{8})$', 1), '')
missing: [Anonymous]
