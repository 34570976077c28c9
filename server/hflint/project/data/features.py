"""The `features` that datasets writes into dataset_info.json and Parquet files."""

from hflint.facts import Column
from hflint.project.json_files import as_list, as_object, as_string

_DEEPEST = 8


def columns(features: object, depth: int = 0) -> dict[str, Column]:
    return {name: _column(feature, depth + 1) for name, feature in as_object(features).items()}


def _column(feature: object, depth: int) -> Column:
    if depth > _DEEPEST or not feature:
        return Column(None)
    if isinstance(feature, list):
        return _listed(_column(feature[0], depth + 1))
    described = as_object(feature)
    match as_string(described.get("_type")):
        case None if described:
            return Column("dict", fields=columns(described, depth))
        case "Value":
            return _value(str(described.get("dtype")))
        case "ClassLabel":
            return Column("int", class_names=_names(described.get("names")) or None)
        case "List" | "LargeList":
            return _listed(_column(described.get("feature"), depth + 1))
        case "Sequence":
            item = _column(described.get("feature"), depth + 1)
            if item.fields is None or item.depth:
                return _listed(item)
            # A Sequence of dicts is stored as a dict of lists.
            return Column("dict", fields={k: _listed(field) for k, field in item.fields.items()})
        case "Translation":
            languages = _names(described.get("languages"))
            return Column("dict", fields=dict.fromkeys(languages, Column("str")))
        case "Image":
            return Column("image" if described.get("decode", True) else None)
        case "Audio":
            return Column("audio" if described.get("decode", True) else None)
    return Column(None)


def _value(dtype: str) -> Column:
    if dtype in ("string", "large_string"):
        return Column("str")
    if dtype.startswith(("int", "uint")):
        return Column("int")
    if dtype.startswith(("float", "double")):
        return Column("float")
    return Column("bool" if dtype == "bool" else None)


def _listed(item: Column) -> Column:
    return item._replace(depth=item.depth + 1)


def _names(names: object) -> tuple[str, ...]:
    return tuple(map(str, as_list(names)))
