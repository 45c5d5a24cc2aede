"""What FastAPI cannot tell from the routes: credentials and errors are handled around them."""

from fastapi import FastAPI, Request
from fastapi.openapi.docs import get_swagger_ui_html
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from perdure.core.values import Json

BEARER = {
    "type": "http",
    "scheme": "bearer",
    "description": 'A key from `perdure keys create`, or a JWT. Not needed with auth = "none".',
}
OPERATOR = {
    "type": "http",
    "scheme": "bearer",
    "description": "The setting `metrics_token`. Not needed on localhost with sign-in off.",
}
PROBLEM = {
    "type": "object",
    "description": "An RFC 9457 problem document.",
    "required": ["type", "title", "status", "code", "detail"],
    "properties": {
        "type": {"type": "string"},
        "title": {"type": "string"},
        "status": {"type": "integer"},
        "code": {"type": "string", "description": "Stable, for programs."},
        "detail": {"type": "string", "description": "For people."},
    },
}
REFUSAL = {
    "description": "An error.",
    "content": {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}},
}


class Documented(FastAPI):
    def setup(self) -> None:
        """`/docs` is served with its own files, since FastAPI's page would load them from a CDN."""
        self.docs_url = self.redoc_url = None
        super().setup()
        self.add_route("/docs", _docs_page, include_in_schema=False)
        self.mount("/docs/files", StaticFiles(packages=[("fastapi_offline", "static")]))

    def openapi(self) -> Json:
        if self.openapi_schema is None:
            _complete(super().openapi())
        return super().openapi()


async def _docs_page(request: Request) -> Response:
    return get_swagger_ui_html(  # The addresses are relative, so they hold behind any prefix.
        title="Perdure's API",
        openapi_url="openapi.json",
        swagger_js_url="docs/files/swagger-ui-bundle.js",
        swagger_css_url="docs/files/swagger-ui.css",
        swagger_favicon_url="docs/files/favicon.png",
    )


def _complete(document: Json) -> None:
    components = document["components"]
    components["securitySchemes"] = {"bearer": BEARER, "operator": OPERATOR}
    components["schemas"]["Problem"] = PROBLEM
    for fastapis_own in ("HTTPValidationError", "ValidationError"):
        del components["schemas"][fastapis_own]
    for path, operations in document["paths"].items():
        for operation in operations.values():
            responses = operation["responses"]
            responses.pop("422", None)
            responses.setdefault("default", REFUSAL)
            content = responses.get("200", {}).get("content", {})
            if "text/event-stream" in content and content.get("application/json") == {"schema": {}}:
                del content["application/json"]
            if path.startswith(("/api/", "/v1/", "/mcp")):
                operation["security"] = [{"bearer": []}]
            elif path == "/metrics":
                operation["security"] = [{"operator": []}]
