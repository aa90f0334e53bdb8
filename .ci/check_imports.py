"""Checks that each folder imports only from those below it, and that the lowest two need only JAX."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

TOP_DOWN = ("app", "experiments", "retrieval", "datasets", "zoo", "sketches", "geometry", "metrics", "losses")
JAX_ONLY = ("metrics", "losses")
JAX = {"jax", "chex"}


def imported_names(path: Path, root: Path) -> Iterator[tuple[int, list[str]]]:
    package = ["sketchzoo", *path.relative_to(root).parent.parts]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            base += node.module.split(".") if node.module else []
            yield from ((node.lineno, [*base, alias.name]) for alias in node.names)


def violations(root: Path) -> Iterator[str]:
    for rank, folder in enumerate(TOP_DOWN):
        for path in sorted((root / folder).rglob("*.py*")):
            for line, name in imported_names(path, root) if path.suffix in (".py", ".pyi") else ():
                if name[0] == "sketchzoo":
                    allowed = len(name) > 1 and name[1] in TOP_DOWN[rank:]
                else:
                    is_basic = name[0] in JAX | sys.stdlib_module_names
                    allowed = name[0] not in TOP_DOWN and (is_basic or folder not in JAX_ONLY)
                if not allowed:
                    yield f"{path.relative_to(root)}:{line}: {folder} may not import {'.'.join(name)}"


if __name__ == "__main__":
    found = list(violations(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent))
    sys.exit("\n".join(found) or None)
