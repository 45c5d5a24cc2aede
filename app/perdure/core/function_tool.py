"""`@tool`: a Python function as a tool, described by its signature and docstring."""

import inspect
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property, partial, update_wrapper
from types import SimpleNamespace
from typing import Any, Generic, ParamSpec, TypeVar, get_args, get_type_hints, overload

import docstring_parser
from pydantic import BaseModel, ConfigDict, PydanticUserError, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from perdure.core.calling import call_user
from perdure.core.errors import ConfigError, ToolError
from perdure.core.tools import Approvers, Effect, Tool, ToolContext
from perdure.core.values import Json, dumps

P = ParamSpec("P")
R = TypeVar("R")
Approval = bool | Callable[..., bool | Awaitable[bool]]

LISTED_ERRORS = 10
GOOGLE_SECTIONS = re.compile(
    r"^(?:Args|Arguments|Parameters|Params|Returns|Raises): *(?:\n(?: .*|$))*\n?", re.MULTILINE
)


class FunctionTool(Generic[P, R]):
    """What `@tool` returns. Calling it calls the function, as if it were not decorated."""

    def __init__(self, function: Callable[P, R], name: str | None = None, **options: Any) -> None:
        update_wrapper(self, function, updated=())
        self.function = function
        self.name: str = name or getattr(function, "__name__", "")
        self.options = options

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    @cached_property
    def tool(self) -> Tool:
        """Built late, so that annotations may name classes further down the file."""
        try:
            return _build(self.function, self.name, **self.options)
        except (PydanticUserError, NameError, TypeError, ValueError) as error:
            reason = re.split(r"\n|\. Set `arbitrary", str(error))[0].rstrip(".")
            raise ConfigError(f"The tool {self.name!r} cannot be used: {reason}.") from error


@overload
def tool(function: Callable[P, R], /) -> FunctionTool[P, R]: ...


@overload
def tool(
    *,
    name: str | None = None,
    effect: Effect = "write",
    approval: Approval | None = None,
    approvers: str | Sequence[str] | Approvers | None = None,
    timeout: float | None = None,
    category: str | None = None,
) -> Callable[[Callable[P, R]], FunctionTool[P, R]]: ...


def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    effect: Effect = "write",
    approval: Approval | None = None,
    approvers: str | Sequence[str] | Approvers | None = None,
    timeout: float | None = None,
    category: str | None = None,
) -> Any:
    """Let models call a function, sync or async.

    Args:
        name: What the model calls it; by default the function's name.
        effect: A `read` or `idempotent` call that a crash cut short is run again; a `write` never.
            A `durable` one is entered again, and changes things only through `ctx.once`.
        approval: Whether a person must approve each call, or a function of the arguments.
            By default only a tool with `approvers` needs approval.
        approvers: Who alone may approve: a role, a list of roles, or a function of the would-be
            approver and the requester.
        timeout: Seconds to wait for a result; by default the `tool_timeout_seconds` setting.
        category: A label by which `tool-policy` and people can choose groups of tools.
    """
    if function is not None and not callable(function):
        raise TypeError(f"@tool takes its options by keyword, as in @tool(name={function!r})")
    decorate = partial(
        FunctionTool,
        name=name,
        effect=effect,
        approval=approvers is not None if approval is None else approval,
        approvers=approvers,
        timeout=timeout,
        category=category,
    )
    return decorate if function is None else decorate(function)


def as_tool(value: Tool | Callable[..., Any]) -> Tool:
    if isinstance(value, Tool):
        return value
    return (value if isinstance(value, FunctionTool) else FunctionTool(value)).tool


class _UntitledSchema(GenerateJsonSchema):
    """Titles only repeat the names, and every request would pay for them."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _build(
    function: Callable[..., Any], name: str, approval: Approval = False, **options: Any
) -> Tool:
    _check(function, name, approval, options)
    options["approvers"] = _approvers(options.get("approvers"))
    parameters = inspect.signature(function).parameters
    hints = _hints(function, parameters.values())
    contexts = [key for key, hint in hints.items() if ToolContext in (hint, *get_args(hint))]
    model = _arguments_model([p for p in parameters.values() if p.name not in contexts], hints)
    description, notes = _read_docstring(function)
    schema = model.model_json_schema(schema_generator=_UntitledSchema)
    del schema["title"]
    for key, field in schema["properties"].items():
        if notes.get(key):
            field.setdefault("description", notes[key])

    async def run(arguments: Json, context: Any) -> object:
        return await call_user(function, **arguments | dict.fromkeys(contexts, context))

    ask = approval if isinstance(approval, bool) else _approver(approval, set(schema["properties"]))
    options |= {"approval": ask, "takes_context": bool(contexts)}
    return Tool(name, description, schema, run, partial(_validate, model), **options)


def _check(function: Callable[..., Any], name: str, approval: object, options: Json) -> None:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise ValueError("a name holds only A-Z, a-z, 0-9, _ and -. Give one with @tool(name=...)")
    if options.get("effect", "write") not in get_args(Effect):
        raise ValueError("effect must be 'read', 'idempotent', 'write' or 'durable'")
    if options.get("effect") == "durable" and not inspect.iscoroutinefunction(function):
        raise ValueError("a durable tool awaits its actions, so define it with `async def`")
    if not isinstance(approval, bool) and not callable(approval):
        raise ValueError("approval must be True, False or a function of the arguments")
    timeout = options.get("timeout")
    if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
        raise ValueError("timeout must be a number of seconds above 0")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise ValueError("it must return its result, not yield it. ctx.progress() reports progress")


def _approvers(given: object) -> Approvers | None:
    if given is None:
        return None
    if callable(given):
        try:
            inspect.signature(given).bind(None, None)
        except TypeError:
            raise ValueError(
                "its approvers function must take the approver and the requester"
            ) from None
        return given
    roles = tuple(given) if isinstance(given, list | tuple | set | frozenset) else (given,)
    if not roles or not all(isinstance(role, str) and role.strip() for role in roles):
        raise ValueError("approvers must be a role, a list of roles or a function")
    return tuple(sorted(roles))


def _hints(function: Callable[..., Any], parameters: Iterable[inspect.Parameter]) -> Json:
    """The parameters' types. The return type is left alone: it may exist only for type checkers."""
    written = {p.name: p.annotation for p in parameters if p.annotation is not p.empty}
    source = inspect.unwrap(function.func if isinstance(function, partial) else function)
    scope = getattr(source, "__globals__", None) or vars(inspect.getmodule(source) or inspect)
    return get_type_hints(SimpleNamespace(__annotations__=written), scope, include_extras=True)


def _arguments_model(parameters: list[inspect.Parameter], hints: Json) -> type[BaseModel]:
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    fields: Json = {}
    for parameter in parameters:
        if parameter.kind is parameter.VAR_KEYWORD:
            config["extra"] = "allow"
        elif parameter.kind in (parameter.VAR_POSITIONAL, parameter.POSITIONAL_ONLY):
            raise ValueError(f"a model passes arguments by name, which {parameter.name!r} forbids")
        else:
            # The prefix frees names that pydantic keeps for itself, such as `json` and `_id`.
            fields[f"p_{parameter.name}"] = (
                hints.get(parameter.name, Any),
                ... if parameter.default is parameter.empty else parameter.default,
            )
    config["alias_generator"] = lambda field: field.removeprefix("p_")
    return create_model("Arguments", __config__=config, **fields)


def _validate(model: type[BaseModel], arguments: Json) -> Json:
    try:
        valid = model.model_validate_json(dumps(arguments))  # A strict type takes its JSON form.
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
        more = f"; and {len(faults) - LISTED_ERRORS} more" if len(faults) > LISTED_ERRORS else ""
        raise ToolError(f"Invalid arguments. {'; '.join(faults[:LISTED_ERRORS])}{more}.") from None
    named = {field.removeprefix("p_"): value for field, value in vars(valid).items()}
    return (valid.model_extra or {}) | named


def _read_docstring(function: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    """The tool's description, and its parameters'."""
    text = inspect.getdoc(function.func if isinstance(function, partial) else function) or ""
    if "\n" not in text:
        return text, {}
    parsed = docstring_parser.parse(f"\n{text}")
    notes = {p.arg_name: " ".join((p.description or "").split()) for p in parsed.params}
    if parsed.style is docstring_parser.DocstringStyle.GOOGLE:
        text = GOOGLE_SECTIONS.sub("", text)  # The parser drops those it does not know: `Note:`.
    elif notes:
        text = parsed.description or ""
    return text.strip(), notes


def _approver(decide: Callable[..., Any], names: set[str]) -> Callable[[Json], Awaitable[bool]]:
    """`decide` takes some of the tool's arguments by name, or all of them as one dict."""
    parameters = inspect.signature(decide).parameters.values()
    takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters)
    wanted = [p.name for p in parameters if p.name in names]
    unknown = [
        p.name
        for p in parameters
        if p.name not in names and p.default is p.empty and p.kind is not p.VAR_KEYWORD
    ]
    misspelt = [
        name
        for name in unknown
        if not name.startswith("arg") and get_close_matches(name, names, cutoff=0.8)
    ]
    if misspelt or (unknown and (wanted or len(unknown) > 1)):
        raise ValueError(f"its approval function takes {unknown[0]!r}, which the tool does not")

    async def approve(arguments: Json) -> bool:
        if unknown:
            return bool(await call_user(decide, arguments))
        chosen = arguments if takes_all else {name: arguments[name] for name in wanted}
        return bool(await call_user(decide, **chosen))

    return approve
