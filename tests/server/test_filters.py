import re


def test_every_route_that_takes_filters_refuses_an_unknown_one_and_names_its_own(project, host):
    server = host(project())
    known = {
        (method, path): {p["name"] for p in operation.get("parameters", ()) if p["in"] == "query"}
        for path, operations in server.json("GET", "/openapi.json")["paths"].items()
        for method, operation in operations.items()
    }
    assert "threadId" in known["get", "/api/runs"]

    for (method, template), names in known.items():
        if names:
            path = re.sub(r"{.+?}", "1", template)
            refusal = server.request(method, path, params=dict.fromkeys([*names, "whose"], "1"))
            assert refusal.status_code == 422, template
            (error,) = refusal.json()["errors"]
            assert error["field"] == "whose"
            assert all(name in error["message"] for name in names), template


def test_a_list_that_fits_in_a_page_takes_paging_and_no_more(project, host):
    server = host(project(), users=True)

    assert server.get("/api/agents?limit=5").is_success
    assert server.get("/api/agents?user=bob").status_code == 422
    assert server.get("/api/runs?thread_id=t").status_code == 422
    assert server.as_user(None).get("/api/threads?user=bob").status_code == 401
