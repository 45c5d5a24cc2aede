"""The caller, and the tenant's audit log."""

from fastapi import Response

from perdure.store import audit
from perdure.web.problems import JsonResponse
from perdure.web.routing import Caller, Paged, api, listed

router = api("people")


@router.get("/me")
async def get_me(caller: Caller) -> Response:
    user, auth = caller.user, caller.runtime.settings.auth
    about = {"id": user.id, "tenant": user.tenant, "admin": user.admin}
    return JsonResponse(about | {"auth": auth, "dev": caller.request.app.state.dev})


@router.get("/audit")
async def list_audit_entries(
    caller: Caller,
    paging: Paged,
    user: str | None = None,
    action: str | None = None,
    target: str | None = None,
) -> Response:
    """For an admin, newest first."""
    page = await caller.runtime.database.read(
        audit.listing, caller.user, paging, actor=user, action=action, target=target
    )
    return listed(page, audit.describe)
