"""Which budgets bind a person: the host's answer, or else the settings."""

import logging
from collections.abc import Sequence

import sqlalchemy as sa

from perdure.core.agent import AgentDefinition
from perdure.core.calling import call_user
from perdure.core.errors import ConfigError, Unavailable
from perdure.core.host import Host
from perdure.core.identity import User
from perdure.core.settings import Budget, Settings
from perdure.core.usage import Usage
from perdure.core.values import dumps
from perdure.features.budgets.allowance import Allowance
from perdure.features.budgets.store import Spending
from perdure.models.registry import Models
from perdure.run.caps import Budgets, is_spent
from perdure.run.options import MODEL
from perdure.run.submission import Submission
from perdure.store import runs
from perdure.store.database import Database

logger = logging.getLogger("perdure")


class Plans(Budgets):
    def __init__(self, settings: Settings, host: Host, database: Database, models: Models) -> None:
        self._settings, self._ask_host = settings, host.budgets
        self._database, self._models, self._spending = database, models, Spending()

    async def of(self, user: User) -> Sequence[Allowance]:
        if (budget := await self._budget(user)) is None:
            return ()
        return [
            Allowance(
                name=dumps(["budget", user.tenant, person]),
                most=most,
                tenant=user.tenant,
                user=person,
                spending=self._spending,
            )
            for person, most in ((None, budget.monthly_usd), (user.id, budget.user_daily_usd))
            if most is not None
        ]

    async def _budget(self, user: User) -> Budget | None:
        if self._ask_host:
            try:
                if (answer := await call_user(self._ask_host, user)) is not None:
                    return Budget.model_validate(answer)
            except Exception:
                logger.exception("The function that create_app was given as `budgets` failed.")
                message = "The budget could not be looked up. The server's log has the details."
                raise Unavailable(message, code="budget_unknown") from None
        table = self._settings.budgets
        return table.get(user.tenant) or table.get("*")

    async def admit(self, submission: Submission, agent: AgentDefinition) -> None:
        if submission.parent or not (allowances := await self.of(submission.user)):
            return

        def first_spent(db: sa.Connection) -> Allowance | None:
            spent = next((one for one in allowances if is_spent(one, one.taken(db).spent)), None)
            is_repeat = spent and runs.exists(db, submission.user.tenant, submission.run_id)
            return None if is_repeat else spent

        spent = await self._database.read(first_spent)
        if spent and not await self._is_free(submission, agent):
            raise spent.refusal()

    async def _is_free(self, submission: Submission, agent: AgentDefinition) -> bool:
        name = MODEL.get(submission) or agent.model or self._settings.model
        try:
            model = await self._models.resolve(
                name, policy=agent.model_policy, user=submission.user
            )
        except ConfigError:
            return False
        tariffs = model.info.tariffs
        return bool(tariffs) and not any(tariff.cost(Usage(1, 1)) for tariff in tariffs)
