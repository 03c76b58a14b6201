"""YAML text to nested text values, and nested values to checked settings, with errors that name the cause."""

from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from automata.errors import InputError, LimitError, unknown_name
from automata.formats.syntax import yaml_text
from automata.formats.syntax.text import about

MAX_CHARACTERS = 2_000_000
MAX_VALUES = 500_000  # after aliases are expanded

Checked = TypeVar("Checked", bound=BaseModel)


def parse_yaml(text: str, source: str) -> Any:
    """Dictionaries, lists and strings; no tag is interpreted."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"{source} is past the limit of {MAX_CHARACTERS:,} characters for settings")
    with about(source):
        document = yaml_text.parse(text, max_values=MAX_VALUES)
    return {} if document is None else document


def setting_names(model: type[BaseModel], prefix: str = "") -> list[str]:
    """Every dotted key of a settings class, with NAME where the user chooses one."""
    names = []
    for name, field in model.model_fields.items():
        names.append(prefix + name)
        for kind, key in (
            (field.annotation, name),
            *((x, f"{name}.NAME") for x in get_args(field.annotation)),
        ):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                names += setting_names(kind, f"{prefix}{key}.")
    return names


def unknown_setting(key: str, known: list[str]) -> InputError:
    moved = [name for name in known if name.rpartition(".")[2] == key.rpartition(".")[2]]
    if moved:
        return InputError(f"unknown setting {key!r}; did you mean {' or '.join(map(repr, moved))}?")
    return unknown_name("setting", key, known)


def validate(model: type[Checked], values: Any, *, prefix: str = "") -> Checked:
    """`values` as a settings class, or a ValueError about the first fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = error.errors()
    # A value that may take two forms has a fault for each; the deepest says most.
    fault = max((x for x in faults if x["loc"][:2] == faults[0]["loc"][:2]), key=lambda x: len(x["loc"]))
    fault = next((x for x in faults if x["type"] == "extra_forbidden"), fault)
    key = prefix + ".".join(str(part) for part in fault["loc"] if "[" not in str(part))
    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if fault["type"] == "extra_forbidden":
        raise unknown_setting(key, setting_names(model, prefix))
    if fault["type"] == "missing":
        raise InputError(f"the setting {key!r} is missing; set it, or list its values under grid")
    if fault["type"] == "model_type":
        message = "it should be a group of settings, such as {key: value}"
    elif isinstance(fault["input"], list) and fault["loc"]:
        message += "; to try several values, list them under grid"
    raise InputError(f"{key} is {str(fault['input'])[:80]!r}, but {message}" if fault["loc"] else message)
