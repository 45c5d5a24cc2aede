"""What is read out of a shell command. The denylist's examples are only ever parsed."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perdure.core.errors import ToolError
from perdure.features.builtins.denylist import harm_in
from perdure.toolkit.shell import commands_in, is_plain

HARMFUL = [
    *("rm -rf /", "rm -fr /*", "rm -r -f //", "rm --recursive --force /.", "rm / -Rf"),
    *("rm -rf --no-preserve-root /", "rm -rf ~", "rm -rf ~/", 'rm -rf "$HOME"', "rm -rf ${HOME}/*"),
    *("/bin/rm -rf /etc", "\\rm -rf /usr/", "'r'm -rf '/'", "r\\\nm -rf /", "rm -rf /tmp/.."),
    *("sudo -u root rm -rf /", "env A=1 nice rm -rf /", "A=1 rm -rf /", "cd / && rm -rf *"),
    *("ls; rm -rf /", "ls\nrm -rf /", "echo $(rm -rf /)", 'echo "`rm -rf /`"', "(rm -rf /) &"),
    *("bash -lc 'rm -rf /'", "sudo sh -c \"eval 'rm -rf /'\"", "if true; then rm -rf /; fi"),
    *("find / -delete", "find ~ -type f -exec rm {} +", "chmod -R 777 /", "chown -R me /etc"),
    *("mkfs.ext4 /dev/sda1", "dd if=/dev/zero of=/dev/nvme0n1", "cat x > /dev/sda"),
    *(":(){ :|:& };:", "bomb() { bomb | bomb & }; bomb", "sudo reboot", "kill -9 -1"),
    *("rm 2>/dev/null -rf /", "rm -rf >log /", "case a in a) rm -rf /;; esac", "f() { rm -rf /; }"),
    *("bash <<'E'\nrm -rf /\nE", "cat <<E\n$(rm -rf /)\nE", "cat <<E\nit's\nE\nrm -rf /"),
    *("ls # it's\nrm -rf /", "echo $((1 << 2))\nrm -rf /", "diff <(rm -rf /) x"),
]
HARMLESS = [
    *("rm -rf build", "rm -rf ./*", "rm -rf /tmp/build", "rm -rf ~/project/build", "ls -R /"),
    *("echo 'rm -rf /'", "git commit -m 'never rm -rf /'", "cat <<E > notes\nrm -rf /\nE"),
    *("grep -r reboot /etc", "find / -name x", "find ~ -name '*.pyc' -delete", "kill -1 4321"),
    *("dd if=/dev/sda of=backup", "ls > /dev/null", "cd /tmp/x && rm -rf *", "chmod -R u+w ."),
    *("cd /; cd /tmp/x; rm -rf *", "", "echo 'unclosed", "find . -name reboot"),
    *("ls # rm -rf /", "cat <<'E'\n$(rm -rf /)\nE", 'echo "a; rm -rf /"', "rm -rf $(pwd)/"),
]


@pytest.mark.parametrize("command", HARMFUL)
def test_the_denylist_knows(command):
    assert harm_in(command)


@pytest.mark.parametrize("command", HARMLESS)
def test_the_denylist_leaves_alone(command):
    assert harm_in(command) is None


def test_nesting_is_limited():
    with pytest.raises(ToolError, match="nests"):
        list(commands_in("eval " * 50 + "true"))
    assert len(list(commands_in("echo $(" * 2000 + "true" + ")" * 2000))) == 2001


@pytest.mark.parametrize(
    "rest", ["", " -s", " 'a; b'", ' "a | $HOME"', " a\\;b", " 2>&1", " >/dev/null", " a#b", " é"]
)
def test_plain(rest):
    assert is_plain(f"git status{rest}")


@pytest.mark.parametrize(
    "rest",
    [
        *("; x", " && x", " || x", " | x", " & x", "\nx", " $(x)", " `x`", ' "$(x)"', " <(x)"),
        *(" > x", " >/dev/null/../x", " < x", " ${a@P}", " $[a]", " $'\\''; x #'", " #'\nx #'"),
        *(" \\\n; x", " 'open", " a\\ 2>&1x"),
    ],
)
def test_not_plain(rest):
    assert not is_plain(f"git status{rest}")


PIECES = [*";&|\n'\"\\`#$(){} ", " second ", "$(second)", "'a'", '"a"', " 2>&1", "a"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_bash_runs_one_command_for_whatever_is_plain(rest):
    if is_plain(command := f"first {rest}"):
        functions = "first() { echo first; }; second() { echo second; } >&2\n"
        done = subprocess.run(["bash", "-c", functions + command], capture_output=True, text=True)
        assert (done.stdout, done.stderr) == ("first\n", "")
