from tests.support import call
from tests.support.stopping import LostResults


def test_a_change_made_just_before_a_stop_is_answered_truly_and_not_doubled(project, host, model):
    definition = "---\ndynamic-automations: true\n---\nWork."
    lost = LostResults(project({f"agents/{name}.md": definition for name in ("adder", "remover")}))
    server = host(lost.folder, wrap=lost.wrap, shutdown_grace_seconds=0)
    yearly = {"input": "Tick", "cron": "@yearly"}
    old = server.json("POST", "/api/automations", {"agent": "remover", **yearly})
    asked = {"create_automation": yearly, "delete_automation": {"id": old["id"]}}
    model.script = lambda r: "OK" if r.step else call(r.prompt, asked[r.prompt])
    server.submit("create_automation", "adder")
    server.submit("delete_automation", "remover")

    assert lost.results_after_a_restart(server, 2) == lost.results
    assert [each["agent"] for each in server.json("GET", "/api/automations")["items"]] == ["adder"]
