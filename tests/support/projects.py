"""Project folders."""

import shutil
from textwrap import dedent

DEFAULT_FILES = {"agents/assistant.md": "Be brief.\n"}


def write_files(folder, files):
    """Bytes are written as they are. Text that starts with a line break is dedented."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if isinstance(content, str):
            content = (dedent(content[1:]) if content.startswith("\n") else content).encode()
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        # Python takes a file of the same size, written in the same second, for unchanged.
        shutil.rmtree((folder / name).with_name("__pycache__"), ignore_errors=True)
    return folder


def write_project(folder, files, model):
    """The provider `scripted` is added to whatever perdure.toml the files hold."""
    write_files(folder, DEFAULT_FILES if files is None else files)
    with (folder / "perdure.toml").open("a") as settings:
        settings.write(
            f'\n[providers.scripted]\napi = "openai-chat"\n'
            f'base_url = "{model.url}"\nmodel = "test"\n'
        )
    return folder
