"""How large a shape may be. Readers check these before they allocate, so a refusal is quick and small.

Like the readers, the checks raise a plain ValueError, to which `reading` adds the file's name.
"""

MAX_FACES = 2_000_000  # triangles, after polygons are filled and a scene's instances are counted
MAX_VERTICES = 3 * MAX_FACES  # STL repeats every corner
MAX_NUMBERS = 8 * MAX_VERTICES  # in a text file, colours and normals included


def check_counts(vertices: int = 0, faces: int = 0, numbers: int = 0) -> None:
    for noun, count, limit in (
        ("faces", faces, MAX_FACES),
        ("vertices", vertices, MAX_VERTICES),
        ("numbers", numbers, MAX_NUMBERS),
    ):
        if count < 0:
            raise ValueError(f"states a negative count of {noun}")
        if count > limit:
            raise ValueError(f"has more than the limit of {limit:,} {noun}; simplify it first")
