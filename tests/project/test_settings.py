import os
from pathlib import Path

import pytest

from perdure.core.errors import ConfigError
from perdure.project.root import find_root
from perdure.project.settings import SettingsError, load_environ, load_settings
from tests.support import write_files


@pytest.fixture
def read(tmp_path):
    def read(toml="", dotenv="", **variables):
        os.environ.update(variables)
        return load_settings(write_files(tmp_path, {"perdure.toml": toml, ".env": dotenv}))

    return read


def test_a_variable_overrides_dotenv_which_overrides_the_file(read):
    settings = read(
        "lease_seconds = 2\nping_seconds = 2\nmodel_retries = 2",
        "PERDURE_PING_SECONDS=3\nPERDURE_MODEL_RETRIES=3",
        PERDURE_MODEL_RETRIES="4",
    )
    assert (settings.lease_seconds, settings.ping_seconds, settings.model_retries) == (2, 3, 4)


def test_the_environment_wins_under_either_name_of_the_sandbox(read):
    dotenv = "PERDURE_SANDBOX_URL=http://file.test\nSANDBOX_AUTH_TOKEN=t"
    assert read("", dotenv, SANDBOX_URL="http://real.test").sandbox_url == "http://real.test"


def test_an_empty_variable_sets_nothing(read):
    settings = read(
        "ping_seconds = 2", "PERDURE_AUTH=keys", PERDURE_PING_SECONDS="", PERDURE_AUTH=""
    )
    assert (settings.ping_seconds, settings.auth) == (2, "keys")


def test_a_variable_reaches_into_a_table_and_keeps_the_rest(read):
    paths = read('[paths]\nagents = "bots"\ntools = ["x"]', PERDURE_PATHS__TOOLS="a, b").paths
    assert (paths.agents, paths.tools) == ([Path("bots")], [Path("a"), Path("b")])


def test_a_variable_holds_a_list_or_a_table_as_json(read):
    settings = read(PERDURE_DISABLED_TOOLS='["bash"]', PERDURE_PATHS='{"tools": ["x"]}')
    assert (settings.disabled_tools, settings.paths.tools) == (["bash"], [Path("x")])


def test_files_as_windows_saves_them(read):
    settings = read("\ufeffping_seconds = 2\r\n", '\ufeffexport PERDURE_AUTH = "keys" # why\r\n')
    assert (settings.ping_seconds, settings.auth) == (2, "keys")


def test_a_variable_in_lower_case_counts(read):
    assert read("", "perdure_auth=keys").auth == "keys"


def test_an_origin_is_read_as_a_browser_would_send_it(read):
    typed = "http://Localhost:3000/, https://a.test:443, http://a.test:443, *"
    origins = read(PERDURE_CORS_ORIGINS=typed).cors_origins
    assert origins == ["http://localhost:3000", "https://a.test", "http://a.test:443", "*"]


def test_dotenv_stays_out_of_the_process(read, tmp_path):
    read("", "OPENAI_API_KEY=a\nOTHER=b", OTHER="c")
    environ = load_environ(tmp_path)
    assert (environ["OPENAI_API_KEY"], environ["OTHER"]) == ("a", "c")
    assert "OPENAI_API_KEY" not in os.environ


@pytest.mark.parametrize(
    ("toml", "dotenv", "message"),
    [
        ("\n\nmodel = fast", "", "perdure.toml:2: The file is not valid TOML"),
        ("# auth\nauth = 'key'", "", "perdure.toml:2: auth: Input should be 'none', 'keys'"),
        (
            "modle = 'x'",
            "",
            "perdure.toml:1: modle: There is no such setting; did you mean 'model'",
        ),
        ("[paths]\ntools = []\nauth = 'keys'", "", "perdure.toml:3: paths.auth"),
        ("[paths]\ntools = 5", "", "perdure.toml:2: paths.tools"),
        ("", "A=1\nPERDURE_LEASE_SECONDS=hunter2", ".env:2: PERDURE_LEASE_SECONDS"),
        ("", "A=1\n\nKEY: hunter2", ".env:3: This line is not NAME=value"),
        ("cors_origins = ['localhost:3000']", "", "perdure.toml:1: cors_origins.0: an origin is"),
        ("cors_origins = ['https://a.test/hunter2']", "", "perdure.toml:1: cors_origins.0"),
        ("", "KEY='hunter2", ".env:1:"),
        ("", "SANDBOX_AUTH_TOKEN=hunter2", "SANDBOX_URL is not set"),
        ("", "A=é".encode("utf-16"), ".env:1: The file is not UTF-8"),
    ],
)
def test_a_bad_setting_is_placed_and_never_quoted(read, toml, dotenv, message):
    with pytest.raises(SettingsError) as caught:
        read(toml, dotenv)
    assert message in caught.value.message
    assert "hunter2" not in caught.value.message


def test_a_bad_variable_is_named(read):
    with pytest.raises(SettingsError, match=r"^PERDURE_AUTH: Input should be"):
        read("auth = 'keys'", PERDURE_AUTH="maybe")


def test_a_misspelt_variable_is_reported_but_those_of_kubernetes_are_not(read, caplog):
    os.environ["PERDURE_API_KEY"] = "for the chat"
    read(PERDURE_LOG_FROMAT="x", PERDURE_SERVICE_HOST="10.0.0.1", PERDURE_PORT="tcp://10.0.0.1")
    [message] = caplog.messages
    assert "did you mean 'LOG_FORMAT'" in message


def test_the_root_is_the_given_folder_or_the_nearest_project(tmp_path, monkeypatch):
    write_files(tmp_path, {"perdure.toml": "", "inner/agents/a/tools/x.py": ""})
    monkeypatch.chdir(tmp_path / "inner/agents/a/tools")
    assert find_root() == tmp_path / "inner"
    assert find_root(Path("..")) == tmp_path / "inner/agents/a"
    with pytest.raises(ConfigError, match="not a folder"):
        find_root(tmp_path / "missing")
