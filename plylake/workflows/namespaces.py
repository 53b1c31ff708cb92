"""Which names a source may have, and in which namespace it means its players."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from plylake.ingest.mapping.loading import read_documents
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing
from plylake.warehouse.schema import OWN_SOURCE
from plylake.warehouse.workspace import Workspace, checked_name

# Beside the mappings, for a source whose games came with none.
_FILE = "namespace.txt"

Source = tuple[str, str]  # its game and its name


def check_source(workspace: Workspace, game: str, source: str) -> None:
    if checked_name(source, "a source") == OWN_SOURCE or workspace.ladder(game, source).exists():
        raise PlylakeError(
            f"The source {source!r} is taken by a ladder or by plylake itself. Choose another "
            "`source`."
        )


def _namespaces_in(folder: Path) -> Iterator[str]:
    """Of one source's mappings, the newest first. Their readers need not be known."""
    if (path := folder / _FILE).exists():
        yield path.read_text(encoding="utf-8")
    for path in sorted(folder.glob("*.yml"), key=lambda path: -path.stat().st_mtime):
        for document in read_documents(path.read_bytes(), path.name):
            yield str(document.get("namespace") or folder.parent.name)


def namespace_of(workspace: Workspace, game: str, source: str) -> str | None:
    if workspace.ladder(game, checked_name(source, "a source")).exists():
        return f"{game}/{source}"
    return next(_namespaces_in(workspace.mappings(game, source)), None)


def keep_namespace(workspace: Workspace, game: str, source: str, namespace: str) -> None:
    if namespace_of(workspace, game, source) is None:
        with replacing(workspace.mappings(game, source) / _FILE) as draft:
            draft.write_text(namespace, encoding="utf-8")


def all_namespaces(workspace: Workspace) -> dict[str, set[Source]]:
    """Each with the corpora that use it, removed ones too."""
    pattern, found = "mappings/*/*/", defaultdict(set)
    for folder in [*workspace.root.glob(pattern), *workspace.removed.glob(f"*/{pattern}")]:
        for namespace in _namespaces_in(folder):
            found[namespace].add((folder.parent.name, folder.name))
    return found
