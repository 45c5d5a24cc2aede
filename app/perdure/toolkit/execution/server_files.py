"""The server's own files: those that hold its secrets, and those that decide what it runs."""

import os
import re
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import sqlalchemy as sa

from perdure.core.settings import Settings
from perdure.project.mcp_file import MCP_FILE
from perdure.project.settings import SETTINGS_FILE
from perdure.store.database import DATA_FOLDER

SECRET_NAME = re.compile(
    r"\.perdure|\.envrc|\.env(\.(?!example$|sample$|template$).*)?", re.IGNORECASE
)
SECRET_TEXT = re.compile(
    r'database_\w*url|vault_key|token(?!s)|secret|password|api.?key(?!_env)|"(env|headers)"'
    r"|://\S*[@?]",
    re.IGNORECASE,
)
IN_HOME = (
    # Where variables are exported, or were typed.
    *(".profile", ".bashrc", ".bash_profile", ".bash_history", ".config/fish"),
    *(".zshenv", ".zshrc", ".zprofile", ".zsh_history", ".local/share/fish"),
    # Keys and password stores.
    *(".ssh", ".gnupg", ".netrc", ".password-store", ".local/share/keyrings", ".vault-token"),
    *(".config/op", ".config/sops", ".mozilla", ".config/google-chrome", ".config/chromium"),
    # Logins to clouds and clusters.
    *(".aws", ".azure", ".config/gcloud", ".gsutil", ".boto", ".s3cfg", ".oci", ".config/doctl"),
    *(".kube", ".docker/config.json", ".config/containers/auth.json", ".config/rclone", ".fly"),
    *(".terraformrc", ".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json"),
    # To databases.
    *(".pgpass", ".pg_service.conf", ".postgresql", ".psql_history", ".my.cnf", ".mylogin.cnf"),
    # To code hosts and registries.
    *(".git-credentials", ".config/git/credentials", ".config/gh", ".config/glab-cli"),
    *(".npmrc", ".yarnrc.yml", ".pypirc", ".config/pypoetry/auth.toml", ".gem/credentials"),
    *(".cargo/credentials", ".cargo/credentials.toml", ".m2/settings.xml"),
    *(".gradle/gradle.properties", ".local/share/uv/credentials"),
    # To models.
    *(".cache/huggingface/token", ".cache/huggingface/stored_tokens", ".codex/auth.json"),
    *(".claude/.credentials.json", ".claude.json", ".gemini/oauth_creds.json"),
)
# Each moves one of those elsewhere. KUBECONFIG may name several.
KEY_FILE_VARIABLES = (
    *("GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR", "KUBECONFIG"),
    *("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"),
    *("PGPASSFILE", "PGSERVICEFILE", "PGSSLKEY", "NETRC", "GNUPGHOME", "GH_CONFIG_DIR"),
    *("DOCKER_CONFIG", "SSH_AUTH_SOCK"),
)
SQLITE_SUFFIXES = [
    name + part for name in ("", ".queue") for part in ("", "-wal", "-shm", "-journal", ".lock")
]
NOT_SEARCHED = (".git", ".hg", ".venv", "node_modules", "__pycache__", "site-packages")
MAX_SEARCHED_FOLDERS = 2000  # The terminal may have been started in a home folder.


def workspaces_folder(settings: Settings, root: Path) -> Path:
    return (root / settings.workspace_dir).resolve()


def python_folders() -> list[Path]:
    return [Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)]


@dataclass(frozen=True)
class ServerFiles:
    """Each path is as the server would open it, so it may be a link, or not exist."""

    root: Path
    settings: Settings
    environ: Mapping[str, str] = field(default_factory=dict)

    def definitions(self) -> list[Path]:
        """Whoever writes one of these chooses what the server runs."""
        paths = self.settings.paths
        folders = [self.root / name for name in (*paths.agents, *paths.tools, *paths.skills)]
        return [*folders, *(self.root / name for name in (".agents", SETTINGS_FILE, ".env"))]

    def secrets(self) -> list[Path]:
        """Those with a known place. Others are known by SECRET_NAME."""
        values = (self.environ.get(name, "") for name in KEY_FILE_VARIABLES)
        named = [name for value in values for name in value.split(os.pathsep) if name]
        if config := self.environ.get("XDG_CONFIG_HOME"):
            named += [n.replace(".config", config, 1) for n in IN_HOME if n.startswith(".config/")]
        return [
            self.root / DATA_FOLDER,
            self.root / ".env",
            *self._sqlite_files(),
            *(self.root / os.path.expanduser(name) for name in named),
            *(self.root / os.path.expanduser(f"~/{name}") for name in IN_HOME),
        ]

    def settings_with_secrets(self) -> list[Path]:
        """The others stay readable, since Git would take a hidden one for changed."""
        files = (self.root / name for name in (SETTINGS_FILE, MCP_FILE))
        return [
            file
            for file in files
            if file.is_file() and SECRET_TEXT.search(file.read_text(errors="replace"))
        ]

    def _sqlite_files(self) -> list[Path]:
        if self.settings.database_url is None:
            return []
        try:
            url = sa.make_url(self.settings.database_url.get_secret_value())
        except (sa.exc.ArgumentError, ValueError):  # A terminal runs without opening it.
            return []
        if url.get_backend_name() != "sqlite" or not url.database:
            return []
        file = self.root / url.database
        # SQLite keeps its own files beside a link's target, and ours are beside the link.
        return [Path(f"{each}{end}") for each in {file, file.resolve()} for end in SQLITE_SUFFIXES]


def named_as_secrets(start: Path, skipped: Path) -> Iterator[Path]:
    """What has a secret's name in `start`, in the folders above it, and in the nearest below."""
    for folder in start.parents:
        yield from (folder / e.name for e in _entries(folder) if SECRET_NAME.fullmatch(e.name))
    waiting = deque([start])
    for _ in range(MAX_SEARCHED_FOLDERS):
        for entry in _entries(waiting.popleft()) if waiting else ():
            if SECRET_NAME.fullmatch(entry.name):
                yield Path(entry.path)
            elif entry.is_dir(follow_symlinks=False) and entry.name not in NOT_SEARCHED:
                waiting += [] if entry.path == str(skipped) else [Path(entry.path)]


def is_virtualenv(path: Path) -> bool:
    """One may be named `.env`."""
    return any(os.path.exists(path / mark) for mark in ("pyvenv.cfg", "conda-meta"))


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return list(found)
    except OSError:
        return []
