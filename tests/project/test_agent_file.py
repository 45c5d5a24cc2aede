import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from perdure.core.agent import AgentDefinition
from perdure.core.settings import Settings
from perdure.project.agent_file import parse_agent
from perdure.project.frontmatter import parse_document

SETTINGS = Settings()
CLEAN = "---\nname: Café\nmax-steps: 3\ntools:\n  - a\n  - b\n---\nOne.\n\n---\n\nTwo.\n"


def parse(frontmatter, **limits):
    return parse_agent(f"---\n{frontmatter}\n---\nBe brief.", "a", Settings(**limits))


def test_the_defaults():
    agent = parse_agent("Be brief.", "a", SETTINGS).definition
    assert (agent.system, agent.max_steps, agent.on_step_limit) == ("Be brief.", 25, "partial")
    assert (agent.named_tools, agent.all_tools, agent.skills) == ([], False, None)
    assert (agent.remember, agent.self_improvement) == (False, None)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n\n" + CLEAN.rstrip(),
        CLEAN.replace("---\nname", "--- \nname").replace("---\nOne", "---\t\n\nOne"),
        CLEAN.replace("name", "Name").replace("max-steps", "maxSteps"),
        CLEAN.replace("max-steps", "Max-Steps"),
        CLEAN.replace("3", '"3"  # a few'),
        CLEAN.replace("\n  - a\n  - b", " a, b,"),
        CLEAN.replace("  - ", "- "),
        CLEAN.replace(": ", ":\xa0").replace("- ", "-\xa0"),
        CLEAN.replace("tools", "model:\ntools"),
    ],
)
def test_a_file_as_people_save_it_is_the_same_agent(text):
    parsed, clean = parse_agent(text, "a", SETTINGS), parse_agent(CLEAN, "a", SETTINGS)
    assert clean.definition.system == "One.\n\n---\n\nTwo."
    assert (parsed.definition, parsed.problems) == (clean.definition, [])
    assert parsed.definition.version == clean.definition.version


@pytest.mark.parametrize(
    "text",
    [
        "1.10",
        "no",
        "[Beta] search",
        "Posts to #general",
        '"Hi" and "bye"',
        "Use: it's *good*",
        "@x",
    ],
)
def test_a_description_is_the_text_as_typed(text):
    assert parse(f"description: {text}").definition.description == text


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("Use when: asked\n  about a: b", "Use when: asked about a: b"),
        ("One\n  and two: three", "One and two: three"),
        (">\n  One: a\n  two", "One: a two\n"),
        ("|-\n  name: x\n  y: z: w", "name: x\ny: z: w"),
        ('"One: a\n  two"', "One: a two"),
        ("\n  One\n  two", "One two"),
    ],
)
def test_a_description_may_take_several_lines(written, text):
    parsed = parse(f"description: {written}\ntemprature: 1")
    assert parsed.definition.description == text
    assert [problem.line for problem in parsed.problems] == [3 + written.count("\n")]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("tools: *", {"tools": True}),
        ("tools: yes", {"tools": True}),
        ("tools: {a: yes, b: Off}", {"tools": {"a": True, "b": False}}),
        ("tools: false", {"tools": []}),
        ("skills: no", {"skills": False}),
        ("skills: a, b", {"skills": ["a", "b"]}),
        ("memory: off", {"memory": False}),
        ("memory: summary", {"memory": {"type": "summary"}}),
        ("streaming: No", {"streaming": False}),
        ("reasoning: off", {"reasoning": "off"}),
        ("self-improvement: yes", {"self_improvement": {"writable": True}}),
        ("dynamic-automations: on", {"dynamic_automations": {"dynamic": True}}),
        ("limits: {costUsd: .5, tool_calls: 2}", {"limits": {"cost_usd": 0.5, "tool_calls": 2}}),
        (
            "metadata: {since: 2027-01-02, myKey: NO}",
            {"metadata": {"since": "2027-01-02", "myKey": "NO"}},
        ),
    ],
)
def test_a_value_means_what_its_author_meant(written, meant):
    parsed = parse(written)
    assert parsed.problems == []
    assert parsed.definition == AgentDefinition(id="a", system="Be brief.", **meant)


@pytest.mark.parametrize(
    ("written", "line", "cause"),
    [
        ("name: a\nmax-steps: many", 3, "max-steps"),
        ("max-steps: 0", 2, "greater than 0"),
        ("max-steps: true", 2, "max-steps"),
        ("temperature: 0,5", 2, "temperature"),
        ("temperature: nan", 2, "temperature"),
        ("limits:\n  seconds: 1\n  cost-usd: -1", 4, "limits.cost-usd"),
        ("limits: 5", 2, "map"),
        ("memory:\n  type: forever", 3, "'summary'"),
        ("tools:\n  - a\n  - 5", 2, "5 is not the name of a tool"),
        ("tools: {a: maybe}", 2, "true or false"),
        ("name: a\nname: b", 3, "twice"),
        ("limits:\n  tool-calls: 1\n  toolCalls: 2", 4, "two spellings"),
        ("tools:\n\t- a", 3, "tabs"),
        ("name: a\ntools: [a, b\nmodel: fast", 3, "YAML"),
        ('description: "open\nmodel: fast', 2, "YAML"),
        ("description: Helps\n  tools: true", 3, "YAML"),
        ("name:a", 2, "space after the colon"),
        ("metadata: !!python/object:os.system {}", 2, "tags"),
        ("name: a\nmodel: \x07", 3, "control character"),
        ("output-schema: {type: thing}", 2, "JSON Schema"),
        ("output-schema: invoice.json", 2, "in place"),
        ("middleware: [os.system]", 2, "middleware"),
    ],
)
def test_an_error_names_its_line_and_cause(written, line, cause):
    parsed = parse(written)
    assert parsed.definition is None
    [problem] = parsed.problems
    assert (problem.level, problem.line) == ("error", line)
    assert cause in problem.message


def test_every_problem_is_reported_at_once():
    parsed = parse("colour: red\nmax-steps: x\nlimits:\n  second: 1\non-busy: wait")
    assert sorted((p.line, p.level) for p in parsed.problems) == [
        (2, "warning"),
        (3, "error"),
        (5, "error"),
        (6, "error"),
    ]


@pytest.mark.parametrize(
    ("written", "advice"),
    [
        ("memory: {max-message: 3}", "'max-messages'"),
        ("system: Hi", "below the frontmatter"),
    ],
)
def test_an_ignored_key_is_a_warning_with_advice(written, advice):
    parsed = parse(written)
    assert parsed.definition == AgentDefinition(id="a", system="Be brief.")
    assert [(p.level, advice in p.message) for p in parsed.problems] == [("warning", True)]


def test_frontmatter_that_never_ends_is_not_taken_for_a_prompt():
    [problem] = parse_agent("---\ntools: true\nBe brief.", "a", SETTINGS).problems
    assert (problem.level, problem.line, "never ends" in problem.message) == ("error", 1, True)


@pytest.mark.parametrize("above", ["```markdown\n", "# Support\n\n", "<!-- Copyright -->\n"])
def test_nor_is_frontmatter_that_starts_late(above):
    [problem] = parse_agent(above + CLEAN, "a", SETTINGS).problems
    assert (problem.level, problem.line) == ("error", above.count("\n") + 1)


def test_an_empty_file_is_reported():
    assert ["empty" in p.message for p in parse_agent("\n", "a", SETTINGS).problems] == [True]


def test_the_limits_are_settings():
    nested = "metadata: {a: [[1]]}"
    assert parse(nested, max_nesting=4).definition
    assert "3 levels" in parse(nested, max_nesting=3).problems[0].message
    assert "64 levels" in parse("metadata: " + "[" * 64 + "]" * 64).problems[0].message
    assert "nest" in parse("metadata: " + "[" * 500_000).problems[0].message
    assert parse_agent("é" * 5, "a", Settings(max_definition_bytes=10)).definition
    assert not parse_agent("é" * 6, "a", Settings(max_definition_bytes=10)).definition
    assert parse_agent("", "a" * 256, SETTINGS).definition
    assert not parse_agent("", "a" * 257, SETTINGS).definition


def test_aliases_work_but_cannot_multiply_without_bound():
    assert parse("tools: &t [a]\ndelegates: *t").definition.delegates == ["a"]
    levels = [f"  k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 30)]
    [problem] = parse("\n".join(["metadata:", "  k0: &k0 x", *levels])).problems
    assert "aliases repeat" in problem.message


def test_a_flood_of_problems_is_cut_short():
    parsed = parse("\n".join(f"key{n}: 1" for n in range(5000)))
    assert parsed.definition
    assert len(parsed.problems) == 51
    assert "4950 more" in parsed.problems[-1].message
    assert parse("\n".join(f"k{n}: 1" for n in range(10_001))).definition is None


def test_the_version_follows_the_content():
    def version(written):
        return parse(written).definition.version

    assert version("max-steps: 25") == version("# nothing") != version("max-steps: 24")
    assert version("name: a\nremember: true") == version("remember: true\nname: a")


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("ab :#'\"-\né*[{", max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["a", "type", "id", "allow", "seconds"]), inner, max_size=3
        )
    ),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(VALUES, st.sampled_from([20, 80]))
def test_what_a_yaml_writer_wrote_is_read_back(value, width):
    data = {"metadata": value, "description": json.dumps(value)}
    text = yaml.safe_dump(data, width=width, allow_unicode=True)
    assert parse_document(f"---\n{text}---\n").data == data


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(list(AgentDefinition.model_fields)), VALUES, max_size=3))
def test_any_value_gives_a_definition_or_an_error(data):
    parsed = parse(json.dumps(data))
    assert (parsed.definition is None) == any(p.level == "error" for p in parsed.problems)


def test_a_stored_agent_keeps_the_id_that_it_is_stored_under():
    parsed = parse_agent("---\nid: other\n---\nHi.", "a", Settings(), is_stored=True)
    assert parsed.definition.id == "a" and "id is 'a'" in parsed.problems[0].message
