import pytest

from tests.support import perdure


@pytest.mark.parametrize("command", [["run", "Hello"], ["run", "assistant", "Hello"], ["chat"]])
def test_a_plain_assistant_answers_and_init_is_mentioned(tmp_path, model, command):
    providers = {"scripted": {"api": "openai-chat", "base_url": model.url, "model": "test"}}
    done = perdure(*command, cwd=tmp_path, stdin="Hello\n", providers=providers)
    assert "OK" in done.stdout and "`perdure init`" in done.stderr
    assert "Hello" in model.last.prompt and not model.last.tool_names
