"""A question whose answer is a form, asked one field at a time."""

from perdure.core.schemas import schema_errors
from perdure.core.values import Json, dumps, parse_untrusted

SWITCHES = dict.fromkeys(("y", "yes", "true"), True) | dict.fromkeys(("n", "no", "false"), False)


def prompt_for(name: str, field: Json, required: bool) -> str:
    choices = field.get("enum") or field.get("items", {}).get("enum")
    parts = [field.get("title", name), field.get("description")]
    if choices or field["type"] == "boolean":
        parts.append(" / ".join(map(str, choices or ("yes", "no"))))
    if field["type"] == "array":
        parts.append("with commas between")
    if not required:
        parts.append(f"Enter for {dumps(field['default']) if 'default' in field else 'none'}")
    return "; ".join(filter(None, parts))


def read_field(line: str, field: Json) -> object:
    """Raises ValueError, with what is wrong."""
    value: object = line
    if field["type"] == "boolean":
        value = SWITCHES.get(line.lower(), line)
    elif field["type"] == "array":
        value = [word.strip() for word in line.split(",")]
    elif field["type"] != "string":
        try:
            value = parse_untrusted(line)
        except ValueError:
            raise ValueError("That is not a number.") from None
    if errors := schema_errors(value, field):
        raise ValueError(errors[0].removeprefix("$: "))
    return value
