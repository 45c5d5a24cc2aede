"""A part of a definition, read as people write it."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticCustomError

SWITCHES = dict.fromkeys(["true", "yes", "on"], True) | dict.fromkeys(["false", "no", "off"], False)
NUMBERS = (int, float, int | None, float | None)


def snake_case(key: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|-", "_", key).lower()


def split_names(value: object) -> object:
    """`a, b` is a list too."""
    if isinstance(value, str):
        return [name for part in re.split(r"[,\n]", value) if (name := part.strip())]
    return value


def switch(value: object) -> object:
    """`yes` and `off` are true and false, where a key takes those among other things."""
    return SWITCHES.get(value.lower(), value) if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(split_names)]


class Section(BaseModel):
    """Takes its keys in kebab-case, camelCase or snake_case. A key with no value is left out."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, arbitrary_types_allowed=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, data: object) -> object:
        if not isinstance(data, Mapping):
            return data
        written: dict[str, str] = {}
        for key in data:
            field = snake_case(key) if snake_case(str(key)) in cls.model_fields else key
            if field in written:
                raise PydanticCustomError(
                    "spelled_twice",
                    "{first} and {key} are two spellings of one key. Keep one.",
                    {"first": written[field], "key": key},
                )
            written[field] = key
        return {
            field: data[key]
            for field, key in written.items()
            if data[key] is not None or field not in cls.model_fields
        }

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_a_switch_for_a_number(cls, value: object, info: ValidationInfo) -> object:
        """Pydantic would read `tool-calls: false` as a limit of 0."""
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation in NUMBERS:
            raise ValueError("must be a number")
        return value
