"""A job and its result. The sandbox receives and answers the same two shapes as JSON."""

import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pydantic import ConfigDict, with_config

from perdure.core.errors import ToolError
from perdure.core.settings import MIB

MAX_SECONDS = 300
MAX_UPLOAD_BYTES = 32 * MIB
MAX_ARGUMENT_BYTES = 120_000  # Linux refuses a single argument over 128 KiB.
TIMED_OUT = 124
KILLED = 137
WORKSPACE_MOUNT = "/workspace"  # Where a job in the sandbox finds its workspace.

# Variables that choose which program runs, or make an interpreter or the linker load code.
LOADS_CODE = re.compile(
    r"(|CD|F|CLASS|LOC|NLS|AWK|AWKLIB|GCONV_)PATH|HOME|ENV|SHELL(OPTS)?|IFS|PS4|PROMPT_COMMAND"
    r"|ZDOTDIR|JOB_FILES|GLIBC_TUNABLES|R_PROFILE\w*|R_LIBS\w*|TCLLIBPATH"
    r"|(BASH|LD_|DYLD_|PYTHON|PERL|RUBY|GEM_|BUNDLE_|LUA_|PHP|GIT_|XDG_|OPENSSL_|NPM_|PIP_|UV_)\w*"
    r"|NODE_(?!ENV$)\w+|\w*JAVA_\w*OPTIONS|PAGER|EDITOR|VISUAL|BROWSER|LESSOPEN|LESSCLOSE",
    re.IGNORECASE,
)


@with_config(ConfigDict(extra="forbid", ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass(frozen=True, slots=True)
class Job:
    """One program to run, never through a shell string. Raises ToolError on a bad field."""

    argv: list[str]  # In a job with files, `python3` is the Python that runs Perdure.
    # By relative path. They are executable, in a new folder that $JOB_FILES names.
    files: dict[str, bytes] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)  # Checked here, so it may be a model's.
    timeout: float = 60
    workspace: Path | None = None  # The working folder; without one, that is $JOB_FILES.
    max_output: int = MIB  # Bytes kept of each stream.

    def __post_init__(self) -> None:
        if not self.argv:
            raise ToolError("A job needs a program to run.")
        if not 0 < self.timeout <= MAX_SECONDS:
            raise ToolError(f"The timeout must be above 0 and at most {MAX_SECONDS} seconds.")
        if not 1024 <= self.max_output <= MIB:
            raise ToolError("The limit on output must be between 1 KiB and 1 MiB.")
        for name in self.env:
            if not re.fullmatch(r"[A-Za-z_]\w{0,255}", name, re.ASCII):
                raise ToolError(f"{name!r} is not a name for an environment variable.")
            if LOADS_CODE.fullmatch(name):
                raise ToolError(f"`env` cannot set {name}: it changes which code runs.")
        text = "".join([*self.argv, *self.env, *self.env.values()])
        if "\0" in text:
            raise ToolError("Arguments and variables cannot hold a NUL character.")
        if len(text.encode(errors="replace")) > MAX_ARGUMENT_BYTES:
            raise ToolError(f"Arguments and variables are limited to {MAX_ARGUMENT_BYTES} bytes.")
        for name in self.files:
            path = PurePosixPath(name)
            if path.is_absolute() or not path.parts or ".." in path.parts or "\0" in name:
                raise ToolError(f"{name!r} is not a relative path inside the job's folder.")
        if sum(map(len, self.files.values())) > MAX_UPLOAD_BYTES:
            raise ToolError(f"A job's files are limited to {MAX_UPLOAD_BYTES // MIB} MiB.")


@dataclass(frozen=True, slots=True)
class JobResult:
    stdout: str
    stderr: str  # Ends with the reason, if the job was stopped.
    exit_code: int  # 124 after a timeout, 127 for a missing program, 128 + n after signal n.
    stopped: bool = False  # By a limit, part of the way through its work.
