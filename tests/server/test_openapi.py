import json
import re


def test_the_description_is_true_of_credentials_errors_and_streams(project, host):
    server = host(project(), auth="keys")
    document = server.json("GET", "/openapi.json")
    components = document["components"]
    operations = {(m, p): o for p, each in document["paths"].items() for m, o in each.items()}

    assert components["securitySchemes"]["bearer"]["scheme"] == "bearer"
    for (method, path), operation in operations.items():
        response = server.request(method, re.sub(r"{.+?}", "1", path))
        assert (response.status_code == 401) == ("security" in operation), path
        if response.is_error:
            assert response.headers["content-type"] in operation["responses"]["default"]["content"]
            assert response.json().keys() >= set(components["schemas"]["Problem"]["required"])

    def content(*operation):
        return operations[operation]["responses"]["200"]["content"]

    assert list(content("post", "/api/agents/{agent}/ag-ui")) == ["text/event-stream"]
    assert list(content("get", "/api/agents")) == ["application/json"]
    assert len({operation["operationId"] for operation in operations.values()}) == len(operations)
    named = re.findall(r'"#/components/schemas/(.+?)"', json.dumps(document))
    assert set(named) == set(components["schemas"])
    assert server.get("/docs").is_success
