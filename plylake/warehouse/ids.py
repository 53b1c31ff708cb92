"""Ids are signed 64-bit hashes, which every Parquet reader takes as plain BIGINTs."""

import hashlib

import polars as pl

from plylake.support import blake
from plylake.support.names import normalise, straightened, tidied
from plylake.support.texts import FEW


def _hash(*parts: str, key: bytes = b"") -> int:
    digest = hashlib.blake2b("\0".join(parts).encode(), digest_size=8, key=key).digest()
    return int.from_bytes(digest, signed=True)


def _hashes(texts: pl.Series, *before: str, key: bytes = b"") -> pl.Series:
    """`_hash(*before, text)` for each."""
    if len(texts) < FEW:
        return pl.Series(
            [_hash(*before, text, key=key) for text in texts.to_list()], dtype=pl.Int64
        )
    return pl.Series(blake.digests(texts, "\0".join([*before, ""]).encode(), key))


def game_ids(game: str, source: str, source_game_ids: pl.Series) -> pl.Series:
    return _hashes(source_game_ids, game, source)


def game_id(game: str, source: str, source_game_id: str) -> int:
    return _hash(game, source, source_game_id)


def player_id(secret: bytes, namespace: str, name: str) -> int:
    """Keyed, so that nobody without the secret can try a list of names against the lake."""
    return _hash(namespace, normalise(name, namespace), key=secret)


def spelling_id(secret: bytes, namespace: str, name: str) -> int:
    """The same for a name with its case."""
    return _hash(namespace, "spelling", tidied(straightened(name)), key=secret)


def plain_player_ids(secret: bytes, namespace: str, names: pl.Series) -> pl.Series:
    """Of names that are `PLAIN_NAME`s, in a namespace that is not `LETTERS_ONLY`."""
    return _hashes(names.str.to_lowercase(), namespace, key=secret)


def plain_spelling_ids(secret: bytes, namespace: str, names: pl.Series) -> pl.Series:
    return _hashes(names, namespace, "spelling", key=secret)


def digest(*parts: object, key: bytes = b"") -> int:
    """Unlike Polars's hashes, it is the same in every release."""
    return _hash(*map(ascii, parts), key=key)
