"""Reading a shell command: generously for what is denied, and strictly for what is allowed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from posixpath import basename

from perdure.core.errors import ToolError

MAX_NESTING = 4  # Of `sh -c`, `eval` and here-documents.
WRAPPED_WORDS = 12  # How far into a wrapper's arguments its command may start.
SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh", "su"})
WRAPPERS = frozenset(
    {
        *("sudo", "doas", "env", "command", "builtin", "exec", "nohup", "nice", "ionice", "time"),
        *("timeout", "xargs", "setsid", "stdbuf", "busybox", "watch"),
    }
)
PREAMBLE = re.compile(r"if|then|elif|else|while|until|do|[{!]|\w+\+?=.*", re.DOTALL)

# One pass over the text. shlex sees no substitutions, and bash grammars can take quadratic time.
ANYWHERE = r"""(?P<open>\$\(|`) | (?P<quote>") | \\\n | \\(?P<escaped>.)"""
QUOTED = re.compile(ANYWHERE + r"""| (?P<text>[^"`$\\]+|.)""", re.VERBOSE | re.DOTALL)
UNQUOTED = re.compile(
    ANYWHERE
    + r"""| \$?'(?P<literal>[^']*)'? | (?<![^\s;&|(])\#[^\n]* | (?P<space>[ \t\r]+)
    | <<-?[ ]*(?P<heredoc>['"\\]?[A-Za-z_][\w.-]*['"]?) | (?P<group>[<>]?\() | (?P<close>\))
    | (?P<redirect>(?:(?<!\w)\d|&)?(?:>[>|&]?|<<<|<&?)) | (?P<end>[;&|\n])
    | (?P<text>[A-Za-z/.*-]+|.)""",
    re.VERBOSE | re.DOTALL,
)

# What this does not describe is not plain.
PLAIN = re.compile(
    r"""(?:
        (?<=[ ])(?:2>&1|[12]?>[ ]?/dev/null)(?=[ ]|\Z)
      | [^;&|<>()`$\\'"\#\n\r] | (?<=\w)\# | \\[^\n] | \$(?=\w)
      | '[^']*+'
      | "(?:[^"`$\\] | \\[^\n] | \$(?=[\w"]))*+"
    )*+""",
    re.VERBOSE,
)


def is_plain(command: str) -> bool:
    """Whether it is one command, with no chain, substitution or redirection to a file."""
    return PLAIN.fullmatch(command) is not None


@dataclass
class Command:
    """One that is being read. A substitution or a subshell starts another inside it."""

    opened_by: str = ""
    words: list[str] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)  # Of the word that is being read.
    quoted: bool = False
    redirection: str = ""

    def end_word(self) -> Iterator[list[str]]:
        if self.pieces:
            word = "".join(self.pieces)
            if ">" in self.redirection:
                yield [">", word]
            elif not self.redirection and (self.words or not PREAMBLE.fullmatch(word)):
                self.words.append(word)
            self.pieces, self.redirection = [], ""

    def end(self, depth: int) -> Iterator[list[str]]:
        yield from self.end_word()
        if self.words:
            yield from _unwrapped(self.words, depth)
        self.words, self.redirection = [], ""


def commands_in(script: str, depth: int = 0) -> Iterator[list[str]]:
    """The words of each command that a script visibly runs. A redirection is `[">", file]`."""
    if depth > MAX_NESTING:
        raise ToolError(f"The command nests shells more than {MAX_NESTING} deep.")
    stack, position = [Command()], 0
    heredocs: list[str] = []
    while token := (QUOTED if stack[-1].quoted else UNQUOTED).match(script, position):
        command, kind, position = stack[-1], token.lastgroup, token.end()
        text = token[kind or 0]
        if kind in ("text", "literal", "escaped"):
            command.pieces.append(text)
        elif kind == "quote":
            command.quoted = not command.quoted
            command.pieces.append("")
        elif (kind == "close" or text == command.opened_by == "`") and len(stack) > 1:
            yield from stack.pop().end(depth)
            if command.opened_by == "(":
                yield from stack[-1].end(depth)
        elif kind in ("open", "group"):
            command.pieces += [] if text == "(" else ["$()"]
            stack.append(Command(text))
        elif kind in ("space", "redirect"):
            yield from command.end_word()
            command.redirection = text.strip() or command.redirection
        elif kind == "heredoc":
            heredocs.append(text)
        elif kind in ("end", "close"):
            if text == "\n":
                is_script = not SHELLS.isdisjoint(command.words)
                for delimiter in heredocs:
                    body, position = _heredoc(script, position, delimiter)
                    yield from commands_in(body if is_script else _live(body, delimiter), depth + 1)
                heredocs.clear()
            yield from command.end(depth)
    for command in reversed(stack):
        yield from command.end(depth)


def _heredoc(script: str, position: int, delimiter: str) -> tuple[str, int]:
    """Its body, and where the script goes on."""
    start, name = position, delimiter.strip("'\"\\")
    while (end := script.find("\n", position)) >= 0:
        if script[position:end].strip() == name:
            return script[start:position], end + 1
        position = end + 1
    return script[start:], len(script)


def _live(body: str, delimiter: str) -> str:
    """A here-document's substitutions run, as in double quotes, unless its delimiter is quoted."""
    return "" if delimiter[0] in "'\"\\" else 'body="' + body.replace('"', "") + '"'


def _unwrapped(words: list[str], depth: int) -> Iterator[list[str]]:
    starts = [0]
    if basename(words[0]) in WRAPPERS:
        starts += range(1, min(len(words), WRAPPED_WORDS))
    elif basename(words[0]) == "find" and "-exec" in words[:-1]:
        starts.append(words.index("-exec") + 1)
    for start in starts:
        program, arguments = basename(words[start]), words[start + 1 :]
        yield [program, *arguments]
        if program == "eval":
            yield from commands_in(" ".join(arguments), depth + 1)
            return
        if program in SHELLS and any(re.fullmatch(r"-[a-z]{,4}c", word) for word in arguments):
            script = next((word for word in arguments if " " in word), arguments[-1])
            yield from commands_in(script, depth + 1)
            return
