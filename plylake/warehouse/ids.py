"""Ids are signed 64-bit hashes, which every Parquet reader takes as plain BIGINTs."""

import hashlib

from plylake.support.names import normalise, straightened, tidied


def _hash(*parts: str, key: bytes = b"") -> int:
    digest = hashlib.blake2b("\0".join(parts).encode(), digest_size=8, key=key).digest()
    return int.from_bytes(digest, signed=True)


def game_id(game: str, source: str, source_game_id: str) -> int:
    return _hash(game, source, source_game_id)


def player_id(secret: bytes, namespace: str, name: str) -> int:
    """Keyed, so that nobody without the secret can try a list of names against the lake."""
    return _hash(namespace, normalise(name, namespace), key=secret)


def spelling_id(secret: bytes, namespace: str, name: str) -> int:
    """The same for a name with its case."""
    return _hash(namespace, "spelling", tidied(straightened(name)), key=secret)


def digest(*parts: object, key: bytes = b"") -> int:
    """Unlike Polars's hashes, it is the same in every release."""
    return _hash(*map(ascii, parts), key=key)
