import pytest
from pydantic import ValidationError

from perdure.core.agent import Permissions
from perdure.toolkit.patterns import Patterns, Subject

KINDS = {"bash": "command", "write_file": "path", "fetch_url": "url"}


@pytest.mark.parametrize(
    ("pattern", "tool", "text", "allowed", "denied"),
    [
        ("bash", "bash", "a; b", True, True),
        ("bash:*", "bash", "a; b", True, True),
        ("Bash: git status*", "bash", "git status -s\n", True, True),
        ("bash:git status*", "bash", "git push", False, False),
        ("bash:git status*", "bash", "git status && touch x", False, True),
        ("bash:git status*", "bash", "git status > x", False, True),
        ("bash:git push*", "bash", "true; sudo /usr/bin/git  'push'", False, True),
        ("bash:git push*", "bash", "echo git push", False, False),
        ("bash:make | tail", "bash", "make | tail", True, True),
        ("bash:[ -f x ]", "bash", "[ -f x ]", True, True),
        ("write_file:./notes/*", "write_file", "notes/a/b.md", True, True),
        ("write_file:**/*.md", "write_file", "b.md", True, True),
        ("write_file:notes/", "write_file", "notes/a.md", False, True),
        ("write_file:notes/*", "write_file", "NOTES/a.md", False, True),
        ("write_file:notes/*", "write_file", "other/notes/a.md", False, False),
        ("fetch_url:https://*.a.test/*", "fetch_url", "HTTPS://B.a.test.:443", True, True),
        ("fetch_url:https://a.test", "fetch_url", "https://a.test", True, True),
        ("fetch_url:https://*.a.test/*", "fetch_url", "https://c.test/.a.test/", False, True),
        ("fetch_url:https://a.test/x/*", "fetch_url", "https://a.test/x/../y", False, True),
        ("fetch_url:https://a.test/x/*", "fetch_url", "https://a.test/y/../%78/z", True, True),
        ("github__*", "github__merge", "", True, True),
        ("github__*", "gitlab__merge", "", False, False),
        ("mail:*@acme.test", "mail", "bob@acme.test", True, True),
    ],
)
def test_a_pattern(pattern, tool, text, allowed, denied):
    patterns, subjects = Patterns([pattern]), [Subject(KINDS.get(tool, "text"), text)]
    assert patterns.allow([tool], subjects) == allowed
    assert patterns.denying([tool], subjects) == (pattern if denied else None)


@pytest.mark.parametrize("pattern", ["Bash(git push:*)", "git push*", ":x", ""])
def test_a_pattern_that_could_never_match_is_refused(pattern):
    with pytest.raises(ValidationError, match="tool:glob"):
        Permissions(deny=[pattern])
