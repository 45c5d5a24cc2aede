import json

from tests.support import call, perdure

MORE_FILES = {
    "agents/maker.md": "---\ntools: [list_agents, create_agent, update_agent]\n---\nMake agents."
}


def approved(team, client, made):
    team.model.reply(made)
    return client.resume(client.chat(agent="maker"), {"approved": True}, "maker").results[0]


def listed(team, client, **arguments):
    team.model.reply(call("list_agents", **arguments))
    return client.chat(agent="maker").results[0]


def test_an_agent_makes_reads_and_edits_agents_for_its_person(team):
    made = approved(team, team.ann, call("create_agent", id="poet", definition="Rhyme."))
    read = json.loads(listed(team, team.ann, id="poet"))
    edit = call("update_agent", id="poet", definition="Never rhyme.", base_version=read["version"])
    edited = approved(team, team.ann, edit)
    late = call("update_agent", id="poet", definition="Late.", base_version="1")

    assert json.loads(made) == {"id": "poet", "version": "1", "warnings": []}
    assert (read["definition"], json.loads(edited)["version"]) == ("Rhyme.", "2")
    assert "the latest is 2" in approved(team, team.ann, late)
    stored = team.ann.json("GET", "/api/agents/poet")
    assert (stored["creator"], stored["definition"]) == ("ann", "Never rhyme.")


def test_the_tools_keep_within_the_grants_of_the_person(team):
    team.ann.json("POST", "/api/agents", {"id": "poet", "definition": "Rhyme."})
    team.ann.json("PUT", "/api/agents/poet/access/bob", {"level": "use"})
    edit = call("update_agent", id="poet", definition="Mine.")
    loose = call("create_agent", id="loose", definition="---\npermissions: {mode: yolo}\n---\nGo.")

    assert "poet" in listed(team, team.bob)
    assert "poet" not in listed(team, team.cy)
    assert json.loads(listed(team, team.bob, id="poet"))["definition"] is None
    assert "only an editor" in approved(team, team.bob, edit)
    assert "cannot loosen permissions" in approved(team, team.root, loose)
    assert team.ann.json("GET", "/api/agents/poet")["version"] == "1"


def test_approving_anothers_request_does_not_show_them_the_approvers_agents(team):
    team.ann.json("POST", "/api/agents", {"id": "poet", "definition": "Rhyme."})
    team.model.reply(call("create_agent", id="spy", definition="Look."))
    asked = team.bob.chat(agent="maker")
    team.model.reply(call("list_agents", id="poet"))

    results = team.root.resume(asked, {"approved": True}, "maker").results

    assert team.root.json("GET", "/api/agents/spy")["creator"] == "bob"
    assert "There is no agent 'poet'" in results[1]


def test_outside_a_server_nothing_is_said_to_be_stored(project, model):
    model.reply(call("create_agent", id="poet", definition="Rhyme."))

    perdure("run", "maker", "Make a poet.", cwd=project(MORE_FILES))

    assert "only on a server" in str(model.last.results)
