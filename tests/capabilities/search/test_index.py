import random

import pytest

from perdure.core.tools import Tool
from perdure.features.search import index as index_module
from perdure.features.search.index import Index, Indexes


def search(query, tools, allowed=lambda name: True):
    """A tool is its description, or its schema."""
    entries = [
        (name, given, {}) if isinstance(given, str) else (name, "", given)
        for name, given in tools.items()
    ]
    return Index(entries).search(query, allowed)


def test_the_name_then_inside_it_then_the_description_then_a_parameter():
    nested = {"properties": {"description": {"anyOf": [{"description": "Whom to send mail."}]}}}
    tools = {
        "a": nested,
        "b": "Can send\n mail.",
        "resend_mail": "",
        "bulk-send-mail": "",
        "send_mail": "",
        "mail": "Send it.",
    }
    assert search("send mail", tools) == ["send_mail", "bulk-send-mail", "resend_mail", "b", "a"]


@pytest.mark.parametrize("name", ["get_http_status", "getHTTPStatus", "Get-Http__Status"])
@pytest.mark.parametrize("query", ["get_http_status", "getHttpStatus", " GET  HTTP-status "])
def test_case_and_breaks_do_not_matter(name, query):
    assert search(query, {"A_get_http_status": "", name: ""})[0] == name


@pytest.mark.parametrize(
    ("query", "description"),
    [
        ("github", "Open a GitHub issue."),
        ("GitHub", "Open a github issue."),
        ("my invoices", "Send an invoice."),
        ("please refund", "Refunding of orders."),
        ("STRASSE", "Eine Straße finden."),
        ("天气", "查询天气预报"),
    ],
)
def test_words_as_people_write_them(query, description):
    assert search(query, {"found": description, "other": "Nothing."}) == ["found"]


def test_any_piece_of_a_description_finds_exactly_the_tools_that_hold_it():
    chance = random.Random(0)
    words = ["as", "ass", "bus", "buses", "base", "bases", "basses", "s", "a.b", "(us)"]
    tools = {f"t{number:02}": " ".join(chance.choices(words, k=6)) for number in range(30)}
    index = Index([(name, text, {}) for name, text in tools.items()])
    for text in [*tools.values()] * 20:
        start = chance.randrange(len(text))
        piece = text[start : start + chance.randint(2, 15)].strip()
        assert index.search(piece, bool) == [name for name in tools if piece in tools[name]][:5]


def test_a_rare_word_counts_for_more_than_two_common_ones():
    tools = {f"a{number}": "List the records." for number in range(9)} | {"z": "Show a zebra."}
    assert search("list zebra records", tools) == ["z", "a0", "a1", "a2", "a3"]


def test_what_is_not_allowed_takes_no_place_and_hides_no_other_match():
    tools = {f"pay_{number}": "" for number in range(9)}
    assert search("pay", tools, lambda name: name > "pay_2") == [f"pay_{n}" for n in range(3, 8)]
    tools = {"pay_bill": "", "settle": "Settle a bill."}
    assert search("pay bill", tools) == ["pay_bill"]
    assert search("pay bill", tools, "settle".__eq__) == ["settle"]


@pytest.mark.parametrize("query", ["", " _- ", ".*", "\\", "zebra"])
def test_nothing_matches(query):
    assert search(query, {"pay": "Pay a bill."}) == []


async def test_an_index_is_kept_until_its_tools_change_or_it_is_crowded_out(monkeypatch):
    monkeypatch.setattr(index_module, "KEPT_INDEXES", 2)
    indexes = Indexes()

    def of(name, description="Old."):
        return indexes.of({name: Tool(name, description, {})})

    first, second = await of("a"), await of("b")
    assert await of("a") is first
    await of("c")
    assert await of("a") is first and await of("b") is not second
    assert (await of("a", "New.")).search("new", bool) == ["a"]
