"""The caller's sign-ins to MCP servers, and the page to which a browser comes back from one."""

from html import escape
from typing import Literal, Self
from urllib.parse import urlencode, urlsplit

from fastapi import APIRouter, Request, Response
from pydantic import Field
from starlette.responses import HTMLResponse, RedirectResponse

from perdure.core.errors import NotFound, PerdureError
from perdure.core.parts import Parts
from perdure.core.settings import Settings
from perdure.core.values import Json
from perdure.features.mcp.sign_ins import SignedIn, SignIns
from perdure.web.addresses import Addresses, base_url
from perdure.web.gateway import Gateway
from perdure.web.route import SERVER, guarded
from perdure.web.routing import Body, Caller, Given, Listing, Resource, api

router = api("mcp")
browser_router = APIRouter(prefix="/oauth", include_in_schema=False)

PRIVATE = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
}


class McpSignIn(Resource):
    id: str
    server: str
    host: str | None
    agent: str | None = Field(description="The only agent that it serves, if it serves only one.")
    status: Literal["active", "expired"]
    scopes: list[str]

    @classmethod
    def of(cls, signed_in: SignedIn) -> Self:
        account = signed_in.account
        return cls(
            id=account.id,
            server=account.server,
            host=urlsplit(account.url).hostname,
            agent=account.agent or None,
            status="expired" if signed_in.expired else "active",
            scopes=list(signed_in.scopes),
        )


class Callback(Body):
    callback_url: str = Field(max_length=16_384)


@router.get("/mcp/sign-ins")
async def list_mcp_sign_ins(caller: Caller, sign_ins: Given[SignIns]) -> Listing[McpSignIn]:
    """The caller's own."""
    return Listing(items=[McpSignIn.of(each) for each in await sign_ins.of(caller.user)])


@router.post("/mcp/sign-ins", status_code=201)
async def finish_mcp_sign_in(
    caller: Caller, sign_ins: Given[SignIns], gateway: Given[Gateway], body: Callback
) -> McpSignIn:
    """Finish one that the caller was asked for. The runs that waited for it go on."""
    return McpSignIn.of(await sign_ins.finish(caller.user, body.callback_url, gateway))


@router.delete("/mcp/sign-ins/{sign_in}", status_code=204)
async def delete_mcp_sign_in(caller: Caller, sign_ins: Given[SignIns], sign_in: str) -> None:
    """Its tokens are revoked, if the server can do that, and deleted."""
    await sign_ins.remove(caller.user, sign_in)


@browser_router.get("/{issuer}/callback")
async def oauth_callback(
    request: Request, issuer: str, settings: Given[Settings], addresses: Given[Addresses]
) -> Response:
    """A browser sends no bearer token, so a stranger goes on to a page that does."""
    root = addresses.fixed or base_url(request)
    url = f"{root}/oauth/{issuer}/callback?{request.scope['query_string'].decode('latin-1')}"

    async def finish(caller: Caller, parts: Parts) -> Response:
        try:
            done = await parts.get(SignIns).finish(caller.user, url, parts.get(Gateway))
        except PerdureError as error:
            return _page(error.message, error.status)
        return _page(f"You are signed in to {done.account.server}. You can close this page.", 200)

    # It always comes from another site. What proves that the person meant it is its `state`.
    headers = [each for each in request.scope["headers"] if each[0] != b"sec-fetch-site"]
    arrival = Request({**request.scope, "headers": headers}, request.receive)
    response = await guarded(arrival, request.scope[SERVER], finish)
    if response.status_code != 401:
        return response
    page = (
        f"{settings.mcp_sign_in_page}#" if settings.mcp_sign_in_page else "../../ui/#/mcp-sign-in?"
    )
    return RedirectResponse(page + urlencode({"callbackUrl": url}), 303, PRIVATE)


@browser_router.get("/client.json", response_model=None)
async def oauth_client(
    request: Request, settings: Given[Settings], addresses: Given[Addresses]
) -> Json:
    """Perdure's Client ID Metadata Document."""
    if not settings.mcp_client_metadata_url:
        raise NotFound("This is served once `mcp_client_metadata_url` is set.")
    root = addresses.fixed or base_url(request)
    return {
        "client_id": settings.mcp_client_metadata_url,
        "client_name": "Perdure",
        "redirect_uris": [f"{root}/oauth/cimd/callback"],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    }


def _page(text: str, status: int) -> Response:
    page = f'<!doctype html><html lang="en"><title>Perdure</title><p>{escape(text)}</p></html>'
    return HTMLResponse(page, status, PRIVATE)
