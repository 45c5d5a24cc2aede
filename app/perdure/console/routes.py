"""The console's files. They hold no data, so they need no credentials; its every request does."""

from fastapi import APIRouter, Request, Response
from starlette.responses import RedirectResponse

from perdure.console.files import MEDIA_TYPES, Files, files_of, kind_of
from perdure.core.errors import NotFound
from perdure.web.feature import Features
from perdure.web.route import SERVER

router = APIRouter(include_in_schema=False)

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
}
FOR_GOOD = "max-age=31536000, immutable"


def _files(request: Request) -> Files:
    features: Features = request.scope[SERVER].loaded.features  # Known without a database.
    return files_of(tuple(feature.name for feature in features.enabled))


@router.get("/")
@router.get("/ui")
async def to_console() -> Response:
    return RedirectResponse("ui/")  # Relative, so it holds behind any prefix.


@router.get("/ui/")
async def console_page(request: Request) -> Response:
    files = _files(request)
    headers = HEADERS | {"Cache-Control": "no-cache", "ETag": f'"{files.version}"'}
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(files.page, headers=headers, media_type="text/html")


@router.get("/ui/{address:path}")
async def console_file(request: Request, address: str) -> Response:
    files, (version, _, path) = _files(request), address.partition("/")
    if (text := files.by_path.get(path)) is None:
        raise NotFound("The console has no such file.")
    # During a deploy, the page may have come from a replica with other files.
    headers = HEADERS | {"Cache-Control": FOR_GOOD if version == files.version else "no-store"}
    return Response(text, headers=headers, media_type=MEDIA_TYPES[kind_of(path)])
