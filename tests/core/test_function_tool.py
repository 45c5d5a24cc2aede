from __future__ import annotations

import asyncio
import contextvars
import enum
import functools
import json
import socket
import threading
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Literal

import jsonschema
import pytest
from pydantic import BaseModel, Field

from perdure import ToolContext, tool
from perdure.core.calling import call_user
from perdure.core.data import as_data
from perdure.core.errors import ConfigError, ToolError
from perdure.core.function_tool import as_tool
from perdure.core.values import dumps
from tests.support import TIMEOUT

if TYPE_CHECKING:
    from fractions import Fraction


class Unit(enum.Enum):
    CELSIUS = "c"
    FAHRENHEIT = "f"


class Place(BaseModel):
    city: str
    near: list[Place] = []


@dataclass
class Reading:
    day: date
    value: Decimal


async def invoke(function, context=None, /, **arguments):
    built = as_tool(function)
    return await built.run(built.validate(arguments), context)


def test_the_schema_comes_from_the_signature_and_the_docstring():
    @tool(effect="read", category="weather", timeout=2)
    def forecast(
        city: str,
        ctx: ToolContext,
        days: Annotated[int, Field(ge=1, description="How far ahead.")] = 3,
        detail: Literal["low", "high"] | None = None,
    ) -> Fraction:
        """Get a forecast.

        It is never certain.

        Args:
            city: Where, in
                English.
        """

    built = forecast.tool
    assert (built.name, built.effect, built.category) == ("forecast", "read", "weather")
    assert built.timeout == 2
    assert built.description == "Get a forecast.\n\nIt is never certain."
    assert built.parameters == {
        "type": "object",
        "additionalProperties": False,
        "required": ["city"],
        "properties": {
            "city": {"type": "string", "description": "Where, in English."},
            "days": {
                "type": "integer",
                "minimum": 1,
                "default": 3,
                "description": "How far ahead.",
            },
            "detail": {
                "anyOf": [{"type": "string", "enum": ["low", "high"]}, {"type": "null"}],
                "default": None,
            },
        },
    }


@pytest.mark.parametrize(
    "docstring",
    [
        "Find it.\n\nArgs:\n    city (str): Where.\n\nReturns:\n    Text.",
        "Find it.\nArgs:\n    city: Where.",
        "Find it.\n\n:param city: Where.\n:return: Text.",
        "Find it.\n\nParameters\n----------\ncity : str\n    Where.",
    ],
)
def test_each_docstring_style_describes_the_parameters(docstring):
    def find(city: str): ...

    find.__doc__ = docstring
    assert as_tool(find).description == "Find it."
    assert as_tool(find).parameters["properties"]["city"]["description"] == "Where."


def test_a_docstring_section_that_is_not_about_parameters_reaches_the_model():
    def find(city: str):
        """Find it.

        Args:
            city: Where.

        Note:
            Never call this twice.
        """

    assert "Never call this twice." in as_tool(find).description


def test_a_tool_writes_unless_it_says_otherwise_and_is_still_a_function():
    @tool
    def add(a: int, b: int = 1):
        return a + b

    assert (add.tool.effect, add.tool.approval, add(2), add.__name__) == ("write", False, 3, "add")


async def test_arguments_arrive_as_their_types():
    def describe(place: Place, unit: Unit, day: date, zip_code: str, count: int):
        return repr((place.near[0].city, unit, day, zip_code, count))

    place = {"city": "Oslo", "near": [{"city": "Ski"}]}
    arguments = {"place": place, "unit": "c", "day": "2027-01-02", "zip_code": "150", "count": 7}
    jsonschema.validate(arguments, as_tool(describe).parameters)
    expected = repr(("Ski", Unit.CELSIUS, date(2027, 1, 2), "150", 7))
    assert await invoke(describe, **arguments) == expected
    assert await invoke(describe, **arguments | {"zip_code": 150, "count": "7"}) == expected


async def test_any_name_can_be_a_parameter():
    def odd(json: str, _id: int, model_config: str, title: str, p_x: int, function: int, self: int):
        return [json, _id, model_config, title, p_x, function, self]

    arguments = {"json": "a", "_id": 1, "model_config": "b", "title": "c"}
    arguments |= {"p_x": 2**70, "function": 3, "self": 4}
    assert list(as_tool(odd).parameters["properties"]) == list(arguments)
    assert await invoke(odd, **arguments) == list(arguments.values())


async def test_each_call_gets_its_own_copy_of_a_default():
    def collect(item: int, items: list[int] = [], more: list[int] = Field(default_factory=list)):  # noqa: B006, B008
        items.append(item)
        return items + more

    assert [await invoke(collect, item=1), await invoke(collect, item=2)] == [[1], [2]]


async def test_a_model_cannot_supply_the_context():
    def strict(ctx: ToolContext | None = None):
        return ctx

    def loose(ctx: ToolContext, **rest):
        return [ctx, rest]

    with pytest.raises(ToolError, match="ctx"):
        await invoke(strict, "real", ctx="forged")
    assert await invoke(loose, "real", ctx="forged", other=1) == ["real", {"other": 1}]


async def test_bad_arguments_are_named_and_the_list_is_bounded():
    def count(numbers: list[int], place: Place): ...

    with pytest.raises(ToolError) as caught:
        await invoke(count, numbers=[1, "x"], place={}, colour="red")
    for named in ("numbers.1", "place.city: Field required", "colour"):
        assert named in str(caught.value)
    with pytest.raises(ToolError, match=r"numbers\.9: [^;]+; and 990 more"):
        await invoke(count, numbers=["x"] * 1000, place={"city": "Oslo"})


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Place(city="Oslo"), {"city": "Oslo", "near": []}),
        (Reading(date(2027, 1, 2), Decimal("1.10")), {"day": "2027-01-02", "value": "1.10"}),
        ((Unit.CELSIUS, {1}, None, 2**70), ["c", [1], None, 2**70]),
        ({"ratio": float("nan")}, {"ratio": None}),
        ({"name": "a\ud800"}, {"name": "a\ufffd"}),
        ({"a\ud800": 1}, "{'a\\ud800': 1}"),
        (range(2), [0, 1]),
    ],
    ids=ascii,
)
async def test_a_result_becomes_json_data(value, expected):
    def give():
        return value

    assert json.loads(dumps(as_data(await invoke(give)))) == expected


async def test_methods_partials_and_decorated_functions_are_tools():
    class Shop:
        async def price(self, item: Place) -> str:
            return item.city

    def scale(factor: int, value: int) -> int:
        """Multiply."""
        return factor * value

    @functools.wraps(scale)
    def logged(*args, **kwargs):
        return scale(*args, **kwargs)

    assert await invoke(Shop().price, item={"city": "Oslo"}) == "Oslo"
    assert await invoke(tool(name="double")(functools.partial(scale, 2)), value=4) == 8
    assert await invoke(logged, factor=3, value="4") == 12


def positional(*values: int): ...
def opaque(connection: socket.socket): ...
def undefined(value: Fraction): ...
def fine(amount: int, to: str = "me"): ...
def streaming():
    yield 1


@pytest.mark.parametrize(
    ("function", "options", "reason"),
    [
        (positional, {}, "by name"),
        (opaque, {}, "socket"),
        (undefined, {}, "Fraction"),
        (streaming, {}, "yield"),
        (lambda: 1, {}, "name="),
        (fine, {"name": "a b"}, "name"),
        (fine, {"effect": "readonly"}, "effect"),
        (fine, {"timeout": 0}, "timeout"),
        (fine, {"approval": "always"}, "approval"),
        (fine, {"approval": lambda amount, sum: True}, "'sum'"),
    ],
)
def test_a_function_that_cannot_be_a_tool_says_why(function, options, reason):
    with pytest.raises(ConfigError, match=reason):
        as_tool(tool(**options)(function))


async def above_ten(amount):
    return amount > 10


@pytest.mark.parametrize(
    "decide",
    [above_ten, lambda args: args["amount"] > 10, lambda **args: args["amount"] > 10],
)
async def test_approval_can_depend_on_the_arguments(decide):
    built = tool(approval=decide)(fine).tool
    assert [await built.approval(built.validate({"amount": n})) for n in ("10", 11)] == [
        False,
        True,
    ]


async def test_blocked_functions_hold_up_neither_the_loop_nor_each_other():
    everyone = threading.Barrier(101)  # More than asyncio's own executor would run at once.
    waiting = [asyncio.create_task(call_user(everyone.wait, TIMEOUT)) for _ in range(100)]
    await asyncio.sleep(0)
    await call_user(everyone.wait, TIMEOUT)
    assert len(set(await asyncio.gather(*waiting))) == 100


async def test_a_cancelled_call_is_not_waited_for():
    release = threading.Event()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(call_user(release.wait), 0.01)
    assert await call_user(len, "abc") == 3
    release.set()


async def test_a_sync_function_sees_the_callers_context():
    variable = contextvars.ContextVar("variable")
    variable.set("mine")
    assert await call_user(variable.get) == "mine"


@pytest.mark.parametrize("error", [SystemExit(3), StopIteration()])
async def test_an_exit_is_an_ordinary_failure(error):
    def leave():
        raise error

    with pytest.raises(RuntimeError):
        await call_user(leave)


def test_a_misspelt_parameter_of_an_approval_function_is_not_taken_for_all_the_arguments():
    @tool(approval=lambda amont: amont == 500)
    def pay(amount: float): ...

    with pytest.raises(ConfigError, match="takes 'amont', which the tool does not"):
        as_tool(pay)
