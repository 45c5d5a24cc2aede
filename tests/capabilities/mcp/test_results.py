import base64

import pytest
from mcp_types import CallToolResult

from perdure.features.mcp.results import read_result

DATA = base64.b64encode(b"hello").decode()


def content(*blocks, **fields):
    return read_result(CallToolResult.model_validate({"content": blocks, **fields})).content


def text(value):
    return {"type": "text", "text": value}


def resource(**fields):
    return {"type": "resource", "resource": {"uri": "file:///a", **fields}}


def test_each_part_arrives_in_order():
    def media(kind, mime_type):
        return {"type": kind, "source": {"type": "data", "value": DATA, "mimeType": mime_type}}

    assert content(
        text("Found."),
        {"type": "image", "data": DATA, "mimeType": "image/PNG"},
        {"type": "audio", "data": f"{DATA}\n", "mimeType": "audio/wav"},
        resource(text="Notes"),
        resource(blob=DATA, mimeType="application/pdf"),
        {"type": "resource_link", "uri": "file:///b", "name": "b", "description": "More"},
        structuredContent={"count": 2**70},
    ) == [
        text("Found."),
        media("image", "image/png"),
        media("audio", "audio/wav"),
        text("[The resource file:///a]\nNotes"),
        text("[The resource file:///a]"),
        media("document", "application/pdf"),
        text("[A link to the resource file:///b: b, More]"),
        text(f'{{"count":{2**70}}}'),
    ]


@pytest.mark.parametrize(
    ("block", "words"),
    [
        (resource(blob=DATA, mimeType="text/plain; charset=utf-8"), "\nhello"),
        (resource(blob="MiCk", mimeType="text/csv; charset=iso-8859-15"), "\n2 €"),
        (resource(blob="MiCA", mimeType="text/csv"), "\n2 €"),
        (resource(blob="MiCA", mimeType="text/csv; charset=utf-8"), "\n2 [not utf-8: 80]"),
        (resource(blob=DATA, mimeType="application/zip"), "5 bytes of application/zip were left"),
        (resource(blob=DATA), "5 bytes of unknown type were left out"),
        ({"type": "image", "data": DATA, "mimeType": "image/tiff"}, "image/tiff were left out"),
        ({"type": "image", "data": "é!", "mimeType": "image/png"}, "not valid base64"),
        (text(""), "[No output.]"),
    ],
)
def test_what_a_model_cannot_take_becomes_text(block, words):
    assert words in content(block)


@pytest.mark.parametrize(
    ("texts", "data"),
    [(['{\n "a": 1}'], {"a": 1}), (["7"], {"result": "7"}), (["1", "2"], {"result": [1, 2]})],
)
def test_structured_content_is_not_sent_twice(texts, data):
    assert content(*map(text, texts), structuredContent=data) == "\n".join(texts)


def test_an_error_is_a_failed_result():
    result = read_result(CallToolResult.model_validate({"content": [text("No")], "isError": True}))
    assert (result.content, result.failed) == ("No", True)
