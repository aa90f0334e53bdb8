"""The Princeton Shape Benchmark's `.cla` files, which sort models into a tree of classes."""

from pathlib import Path

from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.files import StoredFile, stored

_NO_PARENT = "0"


def read_classification(path: str | Path | StoredFile) -> dict[str, tuple[str, ...]]:
    """Each model's ID ("m1298") -> its class, then that class's ancestors ("F117", "airplane", "aircraft").

    The file has `PSB 1`, then `<classes> <models>`, then for each class `<name> <parent or 0> <count>`
    and one model number a line.
    """
    file = stored(path)
    rows = [(number, line.split()) for number, line in enumerate(file.text().splitlines(), 1) if line.strip()]
    match rows:
        case [(_, ["PSB", _]), (_, [classes, models]), *blocks] if classes.isdecimal() and models.isdecimal():
            pass
        case _:
            raise InputError(
                f"{file}: must begin with 'PSB 1' and a line with the numbers of classes and models"
            )

    lineages: dict[str, tuple[str, ...]] = {_NO_PARENT: ()}
    promised: dict[str, int] = {}
    classified: dict[str, tuple[str, ...]] = {}
    lineage: tuple[str, ...] = ()
    for number, words in blocks:
        match words:
            case [name, parent, count] if count.isdecimal() and name not in lineages:
                if parent not in lineages:
                    raise InputError(f"{file}, line {number}: the parent class {parent} is not defined above")
                lineage = lineages[name] = (name, *lineages[parent])
                promised[name] = int(count)
            case [model] if model.isdecimal() and lineage and f"m{int(model)}" not in classified:
                classified[f"m{int(model)}"] = lineage
                promised[lineage[0]] -= 1
            case _:
                raise InputError(
                    f"{file}, line {number}: {' '.join(words)!r} is no new class or model number"
                )
    if miscounted := [name for name, missing in promised.items() if missing]:
        raise InputError(f"{file}: the class {miscounted[0]} does not have as many models as it states")
    if len(classified) != int(models):
        raise InputError(f"{file}: states {models} models and lists {len(classified)}")
    return classified
