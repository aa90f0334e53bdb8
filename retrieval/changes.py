"""What has become of an index's files: which a new listing replaces, and which of them is which."""

import collections
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

from sketchzoo.geometry.files import ARCHIVE_SUFFIXES
from sketchzoo.retrieval.catalogue import Entry

_LIKENESSES: tuple[Callable[[Entry], Hashable], ...] = (  # from the surest to the least sure
    lambda entry: (entry.path, entry.content),
    lambda entry: (entry.name, entry.content),
    lambda entry: entry.content,
    lambda entry: entry.path,
    lambda entry: entry.name,
)


def replaced_by(path: Path, found: Sequence[Entry], known: Sequence[Entry]) -> set[Entry]:
    """The known entries at or below `path`, and those of a missing folder that has moved there.

    A folder that is missing and mostly not found again may be on a drive that is away, and stays.
    """
    contents, names = {entry.content for entry in found}, {entry.name for entry in found}
    by_root = collections.defaultdict(list)
    for entry in known:
        by_root[entry.root.path].append(entry)
    replaced = set()
    for root, entries in by_root.items():
        if root == path or (root.is_relative_to(path) and root.suffix.lower() not in ARCHIVE_SUFFIXES):
            replaced.update(entries)
        elif path.is_relative_to(root):
            replaced.update(entry for entry in entries if entry.path.is_relative_to(path))
        elif not root.exists():
            same = [entry for entry in entries if entry.content in contents]
            alike = sum(entry.content in contents or entry.name in names for entry in entries)
            replaced.update(entries if same and 2 * alike > len(entries) else same)
    return replaced


def with_old_ids(found: Sequence[Entry], replaced: set[Entry]) -> list[Entry]:
    """Each new entry takes the ID of the old one that it continues, so that feedback follows the mesh."""
    ids: dict[Entry, str] = {}
    for likeness in _LIKENESSES:
        taken = set(ids.values())
        unclaimed = {
            likeness(entry): entry.id
            for entry in sorted(replaced, key=lambda entry: entry.id)
            if entry.id not in taken
        }
        for entry in found:
            if entry not in ids and (id := unclaimed.pop(likeness(entry), None)):
                ids[entry] = id
    return [entry._replace(id=ids.get(entry, entry.id)) for entry in found]
