"""How typed text becomes a setting's value.

YAML is read with every scalar as text, and the field decides what it means. So `1e-3` and `1e5` are
numbers where a number is due, while a symbol called `0110` or `no` stays a name.
"""

import json
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationInfo, field_validator

from automata.errors import InputError

_NULLS = ("", "~", "null", "none")


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise InputError("it should be a number")
    return value


def _whole(value: Any) -> Any:
    if not isinstance(value, str):
        return _number(value)
    try:
        number = Decimal(value)
    except InvalidOperation:
        return value
    return int(number) if number.is_finite() and number.adjusted() < 30 and number == int(number) else value


def _typed(value: Any) -> Any:
    """Give the free-form options of a user's module the types that JSON would."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    except (TypeError, ValueError):
        return value


def _listed(value: Any) -> Any:
    """One value stands for a list of one."""
    if value is None or (isinstance(value, str) and value.lower() in _NULLS):
        return ()
    return [value] if isinstance(value, str | int) else value


Listed = BeforeValidator(_listed)
Whole = Annotated[int, BeforeValidator(_whole)]
Real = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_number)]
Options = Annotated[dict[str, JsonValue], BeforeValidator(_typed)]


class Section(BaseModel):
    """A frozen group of settings. Each field's docstring is its entry in the settings reference."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, str):
            return value
        annotation = cls.model_fields[str(info.field_name)].annotation
        kinds = (annotation, *get_args(annotation))
        if type(None) in kinds and value.lower() in _NULLS:
            return None
        return value.lower() if any(get_origin(kind) is Literal for kind in kinds) else value
