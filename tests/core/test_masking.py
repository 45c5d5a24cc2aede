"""A secret is hidden in the forms in which programs echo it."""

import base64
import html
import json
from urllib.parse import quote, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perdure.core.masking import LEFT_OUT, Mask

VALUE = "p\"l/a n't&é\\+<d>-7731"
MASK = Mask([("KEY", VALUE + "\n")])


@pytest.mark.parametrize(
    ("echo", "wanted"),
    [
        (f"a {VALUE}{VALUE} b", "a [secret KEY][secret KEY] b"),
        (json.dumps({"k": VALUE}), '{"k": "[secret KEY]"}'),
        (json.dumps(VALUE, ensure_ascii=False), '"[secret KEY]"'),
        (json.dumps(json.dumps(VALUE)), '"\\"[secret KEY]\\""'),
        (repr(KeyError(VALUE)), "KeyError('[secret KEY]')"),
        (f"/{quote(VALUE)}?{urlencode({'k': VALUE})}", "/[secret KEY]?k=[secret KEY]"),
        (html.escape(VALUE), "[secret KEY]"),
        ("Nothing here.", "Nothing here."),
    ],
)
def test_an_echo(echo, wanted):
    assert MASK.text(echo) == wanted


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.binary(max_size=9), st.binary(max_size=9))
def test_inside_base64(before, after):
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        echo = encode(before + VALUE.encode() + after).decode()
        left = MASK.text(echo).replace("[secret KEY]", "")
        assert len(left) <= (len(before) + len(after)) * 4 // 3 + 6


def test_secrets_that_overlap_and_lines_of_one():
    mask = Mask({"A": "abcdef", "B": "defghi", "PEM": "first-line\nsecond-line"}.items())
    assert mask.text("<abcdefghi> 2:second-line") == "<[secret A]> 2:[secret PEM]"


def test_data_and_attachments():
    assert Mask([("PIN", "7731")]).data({"7731": [7731, 1, None]}) == {
        "[secret PIN]": ["[secret PIN]", 1, None]
    }

    def file(data):
        return {"type": "document", "source": {"value": base64.b64encode(data.encode()).decode()}}

    parts = [{"type": "text", "text": VALUE}, file(f"k={VALUE}"), file("plain")]
    assert MASK.content(parts) == [{"type": "text", "text": "[secret KEY]"}, LEFT_OUT, parts[2]]
