"""The console's files. They hold no data, so they need no credentials; its every request does."""

from functools import cache
from importlib.resources import files

from fastapi import APIRouter, Request, Response
from starlette.responses import RedirectResponse

from perdure.core.errors import NotFound
from perdure.core.values import digest

router = APIRouter(include_in_schema=False)

MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
}
POLICY = [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self' blob:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types markdown",
]
HEADERS = {
    "Content-Security-Policy": "; ".join(POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


@cache
def _contents() -> dict[str, str]:
    folder = files(__package__) / "static"
    shown = (file for file in folder.iterdir() if file.name.rpartition(".")[2] in MEDIA_TYPES)
    return {file.name: file.read_text("utf-8") for file in shown}


@router.get("/")
@router.get("/ui")
async def to_console() -> Response:
    return RedirectResponse("ui/")  # Relative, so it holds behind any prefix.


@router.get("/ui/{name:path}")
async def console_file(request: Request, name: str) -> Response:
    name = name or "index.html"
    if (text := _contents().get(name)) is None:
        raise NotFound("The console has no such file.")
    headers = HEADERS | {"ETag": f'"{digest(text)}"'}
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(text, headers=headers, media_type=MEDIA_TYPES[name.rpartition(".")[2]])
