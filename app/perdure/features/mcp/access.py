"""One run's way to one server: its address, with the person's own token if it takes one."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from perdure.core.masking import Mask
from perdure.features.mcp.accounts import Account
from perdure.features.mcp.sign_ins import SignIns
from perdure.features.mcp.target import ServerDown, Target, Unauthorized
from perdure.run.options import INLINE
from perdure.run.run import Run

T = TypeVar("T")

SHORTEST_CREDENTIAL = 8


class SignInNeeded(ServerDown):
    def __init__(self, account: Account, challenge: Mapping[str, str]) -> None:
        super().__init__("needs the person to sign in")
        self.account, self.challenge = account, challenge


@dataclass(eq=False)
class Access:
    run: Run
    sign_ins: SignIns
    server: str
    find_target: Callable[[], Awaitable[Target]]
    is_trusted: bool = True  # Whether its address is from the project's own files or code.
    target: Target | None = field(default=None, init=False)
    _token: str | None = field(default=None, init=False, repr=False)
    _tokens: set[str] = field(default_factory=set, init=False, repr=False)  # All that were sent.

    async def send(self, request: Callable[[Target], Awaitable[T]]) -> T:
        """A credential can expire during a run, so a refusal gets one more try with a new one."""
        is_fresh = self.target is None
        target = self.target or await self._resolve()
        try:
            return await self._authorized(request, target)
        except ServerDown as failure:
            if is_fresh or failure.sent or (renewed := await self._resolve()) == target:
                raise
            if isinstance(failure, SignInNeeded) and self._token is None:
                raise
        return await self._authorized(request, renewed)

    async def _authorized(self, request: Callable[[Target], Awaitable[T]], target: Target) -> T:
        may_renew = True
        while True:
            try:
                return await request(target)
            except Unauthorized as refusal:
                challenge = refusal.challenge
                # A server that was sent an API key in a header may just not like that key.
                has_key = target.headers and not (self._token or "resource_metadata" in challenge)
                if (account := self._account(target)) is None or has_key:
                    raise
            token = self._token if may_renew else None
            if not (token := token and await self.sign_ins.renewed(account, token, challenge)):
                raise SignInNeeded(account, challenge)
            target, may_renew = self._use(target, token), False

    async def _resolve(self) -> Target:
        self.target, self._token = await self.find_target(), None
        if (account := self._account(self.target)) and (
            token := await self.sign_ins.token(account)
        ):
            return self._use(self.target, token)
        return self.target

    def _use(self, target: Target, token: str) -> Target:
        self._token, self.target = token, target.with_token(token)
        self._tokens.add(token)
        return self.target

    def _account(self, target: Target) -> Account | None:
        """One for a stored agent, or for a server that a model chose, serves no other agent."""
        if target.oauth is None:
            return None
        run, settings = self.run, self.run.settings
        is_operators = run.agent.id in run.project.agents or bool(INLINE.get(run))
        agent = "" if is_operators and self.is_trusted else run.agent.id
        hosts = target.allowed_hosts or None
        if not (self.is_trusted or hosts):
            its_own = () if settings.sign_in_is_on(run.user) else settings.fetch_allowed_hosts
            hosts = (*settings.stored_agents.fetch_allowed_hosts, *its_own)
        return Account(run.user, agent, self.server, target.url, target.oauth, hosts)

    @property
    def token_mask(self) -> Mask | None:
        long = [("", token) for token in self._tokens if len(token) >= SHORTEST_CREDENTIAL]
        return Mask(long) if long else None

    def hidden(self, text: str) -> str:
        """A server's own words may quote what it was sent."""
        for value in (*(self.target.confidential if self.target else ()), *self._tokens):
            for word in value.split():
                if len(word) >= SHORTEST_CREDENTIAL:
                    text = text.replace(word, "***")
        return text
