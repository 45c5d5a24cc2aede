"""Each person signs in to a server for themselves, and the run that asked them goes on."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn
from urllib.parse import parse_qs

from perdure.core.errors import InvalidRequest, NotFound, PerdureError, ToolError, Unavailable
from perdure.core.identity import User
from perdure.core.imports import import_aside
from perdure.core.settings import Settings
from perdure.core.values import Json, digest
from perdure.features.mcp import store
from perdure.features.mcp.accounts import ACCOUNTS, FLOWS, Account, Shelf
from perdure.features.mcp.questions import GO_ON, GO_ON_SCHEMA
from perdure.features.mcp.target import ServerDown
from perdure.features.vault.sealing import Sealer
from perdure.run.context import Call
from perdure.run.options import UNATTENDED
from perdure.run.run import Run
from perdure.run.submission import Submission
from perdure.store import audit
from perdure.store.database import Database
from perdure.web.addresses import Addresses
from perdure.web.gateway import Gateway

if TYPE_CHECKING:
    from perdure.features.mcp.oauth import Tokens

logger = logging.getLogger("perdure")

MAX_LINKS = 3  # For one call.
FLOW_SECONDS = 3600  # As long as the SDK keeps its own part.


@dataclass(frozen=True, slots=True)
class SignedIn:
    account: Account
    expired: bool
    scopes: tuple[str, ...]


class SignIns:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        shelf: Shelf,
        sealer: Sealer,
        addresses: Addresses,
    ) -> None:
        self._settings, self._database, self._shelf = settings, database, shelf
        self._sealer, self._addresses = sealer, addresses
        self._is_on = "vault" not in settings.disabled_features

    async def token(self, account: Account) -> str | None:
        if not (self._is_on and self._sealer.has_key):
            return None
        return await (await self._tokens(account)).current()

    async def renewed(
        self, account: Account, rejected: str, challenge: Mapping[str, str]
    ) -> str | None:
        return await (await self._tokens(account)).renewed(rejected, challenge)

    def obstacle(self, run: Run) -> str | None:
        """Why nobody can sign in during this run."""
        if not self._is_on:
            return "its tokens need the feature `vault`, which is switched off"
        if not run.replica.durable:
            return "that is done in `perdure chat` or through `perdure serve`"
        if UNATTENDED.get(run):
            return "nobody attends this run"
        return None

    async def ask(self, call: Call, account: Account, challenge: Mapping[str, str]) -> NoReturn:
        """Suspends the run with a new link, since the person has come back without a token.

        Raises ToolError or ServerDown if they will not or cannot get one.
        """
        if obstacle := self.obstacle(call.run):
            raise ServerDown(f"needs the person to sign in, and {obstacle}")
        for number in range(MAX_LINKS):
            if (answer := call.answer(slot := f"sign-in-{number}")) is None:
                url = await self._link(account, challenge)
                message = (
                    f"Sign in to {account.server} within 30 minutes, and this will go on: {url}"
                )
                about: Json = {"server": account.server, "signIn": account.id, "url": url}
                call.ask(slot, "input_required", message, GO_ON_SCHEMA, choices=[GO_ON], **about)
            elif answer.cancelled:
                raise ToolError(f"The tool did not run: nobody signed in to {account.server}.")
        raise ServerDown(f"still refuses the person, after {MAX_LINKS} requests to sign in")

    async def _link(self, account: Account, challenge: Mapping[str, str]) -> str:
        if (base_url := self._addresses.of(account.user)) is None:
            raise ServerDown("needs the person to sign in, and `public_url` is not set")
        try:
            await self._shelf.keep(account, account.name)
        except Unavailable as error:
            raise ServerDown(f"needs the person to sign in. {error}") from None
        request = await (await self._tokens(account)).start(challenge, base_url)
        await self._shelf.keep(account, FLOWS + digest(request.state), FLOW_SECONDS)
        return request.url

    async def finish(self, user: User, callback_url: str, gateway: Gateway) -> SignedIn:
        """Only for the person who was asked, so that a link which is passed on lends nothing."""
        state = parse_qs(callback_url.partition("?")[2]).get("state", [""])[0]
        accounts = await self._shelf.accounts(user, FLOWS + digest(state))
        if not accounts:
            raise NotFound(
                "This sign-in has expired, or was asked of someone else. "
                f"Answer {GO_ON} in your conversation for a new link.",
                code="sign_in_not_found",
            )
        tokens = await self._tokens(account := accounts[0])
        try:
            await tokens.finish(callback_url)
        except InvalidRequest as error:
            if error.code == "sign_in_denied":
                await self._answer_waiting(account, {"status": "cancelled"}, gateway)
            raise
        await self._shelf.keep(account, account.name)
        await self._record(account, "mcp.sign_in")
        answer = {"status": "resolved", "payload": {"answer": GO_ON}}
        await self._answer_waiting(account, answer, gateway)
        return SignedIn(account, False, (await tokens.status()).scopes)

    async def _answer_waiting(self, account: Account, answer: Json, gateway: Gateway) -> None:
        user = account.user
        for row in await self._database.read(store.waiting_for_sign_in, user, account.id):
            resume = [{"interruptId": row.id, **answer}]
            try:
                await gateway.submit(
                    Submission(
                        row.agent, user, thread_id=row.thread_id, resume=resume, resume_in_part=True
                    )
                )
            except PerdureError as error:  # The question stays open, and can be answered by hand.
                logger.warning("A run did not go on after a sign-in: %s", error.code)

    async def of(self, user: User) -> list[SignedIn]:
        found = []
        for account in await self._shelf.accounts(user, ACCOUNTS):
            status = await (await self._tokens(account)).status()
            if status.state != "not_authorized":
                found.append(SignedIn(account, status.state == "expired", status.scopes))
        return found

    async def remove(self, user: User, account_id: str) -> None:
        accounts = await self._shelf.accounts(user, ACCOUNTS)
        if (account := next((each for each in accounts if each.id == account_id), None)) is None:
            raise NotFound(f"You have no sign-in {account_id!r}.", code="sign_in_not_found")
        await (await self._tokens(account)).revoke()
        await self._shelf.drop(account, account.name)
        await self._record(account, "mcp.sign_out")

    async def _record(self, account: Account, action: str) -> None:
        await self._database.write(audit.record, account.user, action, account.server)

    async def _tokens(self, account: Account) -> "Tokens":
        await import_aside("perdure.features.mcp.oauth")
        from perdure.features.mcp.oauth import Tokens

        return Tokens(account, self._shelf, self._settings)
