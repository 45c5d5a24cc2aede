"""Turn a name (`auto`, a role, a registry name or provider/model) into a model to call."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Mapping
from contextlib import aclosing
from pathlib import Path

from perdure.core.agent import ModelPolicy
from perdure.core.errors import ConfigError, ModelError
from perdure.core.extras import install_command
from perdure.core.identity import LOCAL_USER, User
from perdure.core.model import Model, ModelInfo
from perdure.core.model_settings import ROLES, ModelEntry, model_problem
from perdure.core.settings import Settings
from perdure.models.azure import EntraTokens
from perdure.models.bedrock import IamSigner
from perdure.models.candidate import Candidate, CandidateFacts, learn, objections
from perdure.models.endpoint import Endpoint
from perdure.models.http import ModelClient
from perdure.models.local import source
from perdure.models.local.model import LocalModel
from perdure.models.ollama import newest_model
from perdure.models.providers import Provider, aws_region, find_providers
from perdure.models.retirements import deprecation_of
from perdure.models.routing import Fallback, Metered
from perdure.models.trust import Trust
from perdure.models.vertex import VertexTokens
from perdure.models.wire import WireModel

log = logging.getLogger(__name__)

REMEMBERED = 1024  # Names can come from stored agents, so there is no end to them.
WAYS = """To get a model, do one of these:
- set OPENAI_API_KEY, GEMINI_API_KEY or ANTHROPIC_API_KEY, in the environment or in .env
- for Vertex AI, set GOOGLE_GENAI_USE_VERTEXAI=true and GOOGLE_CLOUD_PROJECT
- for Azure or Bedrock, name a model as azure/DEPLOYMENT or bedrock/MODEL
- for Ollama, set OLLAMA_HOST
- for a gateway or compatible server, add [providers.NAME] with base_url and model to perdure.toml
- for a small model on this machine, run {install}"""
ONLY_A_TRIAL = (
    "This small model proves an install and is not fit for production. For a better one, set "
    "OPENAI_API_KEY, GEMINI_API_KEY, ANTHROPIC_API_KEY or OLLAMA_HOST, or the `model` setting."
)
KEY_HEADERS = {"azure": "api-key", "bedrock": "Authorization"}
SIGN_IN_ADVICE = {
    "vertex": "Check the Google Cloud credentials and their access to Vertex AI.",
    "azure": "Give the Entra identity the role Cognitive Services OpenAI User on the resource.",
    "bedrock": "Check the AWS credentials, their region and their access to Bedrock.",
}


class Models:
    stand_in: Model | None = None  # In a replay or a user's test, it answers for every model.

    def __init__(
        self,
        settings: Settings,
        environ: Mapping[str, str],
        root: Path,
        agents_models: Iterable[str | None] = (),
    ) -> None:
        self._settings, self._environ, self._root = settings, environ, root
        self._providers = find_providers(settings, environ)
        trust = Trust.of(root, environ)
        self._http = ModelClient(settings.model_retries, settings.model_idle_seconds, trust)
        self._tokens: dict[str, Callable[[], Awaitable[str]]] = {
            "vertex": VertexTokens(root, environ),
            "azure": EntraTokens(environ, trust),
        }
        self._signer = IamSigner(environ, aws_region(environ), trust)
        self._resolved: dict[tuple[object, ...], Model] = {}
        self._own_names = {  # What the operator wrote, as opposed to a caller.
            settings.model,
            *agents_models,
            f"local/{self._providers['local'].roles.get('fast')}",
            *(entry.model or name for name, entry in settings.models.items()),
        }

    async def resolve(self, name: str, *, policy: ModelPolicy, user: User) -> Model:
        """Raises ConfigError, saying why each candidate failed."""
        if self.stand_in:
            return self.stand_in
        key = (name, self._tenant_of(user), self._settings.sign_in_is_on(user))
        wanted = (policy.residency, policy.max_price, *policy.required_capabilities)
        if (model := self._resolved.get(key + wanted)) is None:
            model = await self._choose(name, policy, user)
            if len(self._resolved) >= REMEMBERED:
                self._resolved.clear()
            model = self._resolved.setdefault(key + wanted, model)
        return model

    async def prepare(self, names: Iterable[str]) -> list[str]:
        """Start the local models that `names` need. Returns lines for the log, problems too."""
        lines = []
        tenant_policy = self._settings.model_policies.get("*", ModelPolicy())
        priced = tenant_policy.max_price is not None  # Otherwise the price data can wait for a run.
        for name in () if self.stand_in else dict.fromkeys(names):
            self._own_names.add(name)
            try:
                chosen, failures = await self._select(name, ModelPolicy(), None, priced=priced)
                if (order := ", then ".join(candidate.name for candidate, _ in chosen)) != name:
                    lines.append(f"Model {name} is {order}.")
                lines += [f"Model {name} passed over {failure}." for failure in failures]
                for candidate, facts in chosen:
                    lines += _deprecation(candidate, facts)
                    if isinstance(model := self._connect(candidate, facts.info), LocalModel):
                        await model.start()
                        lines += [ONLY_A_TRIAL] if candidate.model == source.DEFAULT_MODEL else []
            except (ConfigError, ModelError) as error:
                lines.append(error.message)
        return list(dict.fromkeys(lines))

    def embedding_route(self, name: str) -> tuple[Candidate, Endpoint, ModelClient]:
        candidate = self._candidate(name)
        return candidate, self._endpoint(candidate), self._http

    async def aclose(self) -> None:
        """Local models stay up for the rest of the process, which shares them."""
        await self._http.aclose()

    def _tenant_of(self, user: User | None) -> str:
        """Its name in `model_policies`."""
        return user.tenant if user and user.tenant in self._settings.model_policies else "*"

    async def _choose(self, name: str, policy: ModelPolicy, user: User) -> Model:
        chosen, failures = await self._select(name, policy, user, priced=True)
        for failure in failures:
            log.info("Model %s passed over %s.", name, failure)
        for candidate, facts in chosen:  # Only now is the price data sure to have been read.
            if facts.deprecated:
                log.warning("Model %s is deprecated.", candidate.name)
        models = [Metered(self._connect(each, facts.info), facts.prices) for each, facts in chosen]
        return Fallback(models) if len(models) > 1 else models[0]

    async def _select(
        self, name: str, policy: ModelPolicy, user: User | None, *, priced: bool
    ) -> tuple[list[tuple[Candidate, CandidateFacts]], list[str]]:
        """The candidates that fit, best first, and why others do not. Only a role has several."""
        if problem := model_problem(name, self._settings):
            raise ConfigError(problem)
        policies = {"model-policy": policy}
        if tenant_policy := self._settings.model_policies.get(self._tenant_of(user)):
            policies["the tenant's policy"] = tenant_policy
        failures: list[str] = []
        chosen, any_callable = [], False
        async with aclosing(self._names(name, failures)) as names:
            async for each in names:
                candidate = self._candidate(each)
                try:
                    self._check_callable(candidate, user or LOCAL_USER)
                except ConfigError as error:
                    failures.append(f"{candidate.name}: {error.message}")
                    continue
                any_callable = True
                facts = await asyncio.to_thread(learn, candidate, priced=priced)
                reasons = ["it is deprecated"] if facts.deprecated and name in ROLES else []
                for whose, rules in policies.items():
                    reasons += [f"{text} ({whose})" for text in objections(candidate, facts, rules)]
                if reasons:
                    failures.append(f"{candidate.name}: {'; '.join(reasons)}")
                    continue
                chosen.append((candidate, facts))
                if name not in ROLES:
                    break
        if not chosen:
            raise _nothing_fits(name, failures, advise=not (any_callable or self._listed(name)))
        return chosen, failures

    def _check_callable(self, candidate: Candidate, user: User) -> None:
        if candidate.provider.missing:
            raise ConfigError(candidate.provider.missing)
        if candidate.provider.kind == "local":
            # A stored agent must not make this machine download and load whatever it names.
            if self._settings.sign_in_is_on(user) and candidate.name not in self._own_names:
                raise ConfigError("list it under [models] in perdure.toml")
            source.locate(candidate.model, self._root)

    def _listed(self, name: str) -> list[str]:
        """The names that the user gave for `name`."""
        if name != "auto" and name not in ROLES:
            return [name]
        entries = self._settings.models
        own = [name] if name in entries else []
        return own + [key for key, entry in entries.items() if name in entry.roles and key != name]

    async def _names(self, name: str, failures: list[str]) -> AsyncGenerator[str, None]:
        """Those listed, or each configured provider's; the local model if there is no other."""
        if listed := self._listed(name):
            for each in listed:
                yield each
            return
        configured = False
        for provider in self._providers.values():
            if provider.automatic or (provider.kind == "local" and not configured):
                configured |= provider.kind == "ollama"  # Even while it is down.
                try:
                    yield await self._default(provider, "fast" if name == "auto" else name)
                    configured = True
                except ConfigError as error:
                    failures.append(f"{provider.name}: {error.message}")

    async def _default(self, provider: Provider, role: str) -> str:
        if provider.missing:
            raise ConfigError(provider.missing)
        if not provider.entry.model:
            for name in self._listed(role):
                candidate = self._candidate(name)
                if candidate.provider is provider and not candidate.entry.deprecated:
                    return name
        if model := provider.roles.get(role):
            return f"{provider.name}/{model}"
        if provider.kind == "ollama":
            return f"ollama/{await newest_model(provider, self._http)}"
        raise ConfigError(f"give providers.{provider.name} a model")

    def _candidate(self, name: str) -> Candidate:
        entries = self._settings.models
        entry = entries.get(name, ModelEntry())
        full_name = entry.model or name
        # A short name has the facts that are stated under the full one, unless it has its own.
        described = entries.get(full_name) or next(
            (other for other in entries.values() if other.model == name), ModelEntry()
        )
        own = {fact: getattr(entry, fact) for fact in entry.model_fields_set}
        provider, _, model = full_name.partition("/")
        return Candidate(self._providers[provider], model, described.model_copy(update=own))

    def _connect(self, candidate: Candidate, info: ModelInfo) -> WireModel | LocalModel:
        endpoint = self._endpoint(candidate)
        if candidate.provider.kind == "local":
            location = source.locate(candidate.model, self._root)
            return LocalModel(location, endpoint, info, self._http, self._environ)
        return WireModel(endpoint, info, self._http)

    def _endpoint(self, candidate: Candidate) -> Endpoint:
        provider = candidate.provider
        api, base_url = candidate.route
        keyless = not provider.api_key
        return Endpoint(
            api,
            provider.name,
            candidate.model,
            base_url,
            api_key=provider.api_key,
            api_key_env=provider.api_key_env,
            token=self._tokens.get(provider.kind) if keyless else None,
            max_output_tokens=candidate.stated("max_output_tokens"),
            key_header=None if keyless else KEY_HEADERS.get(provider.kind),
            sign=self._signer if keyless and provider.kind == "bedrock" else None,
            sign_in_advice=SIGN_IN_ADVICE.get(provider.kind) if keyless else None,
            headers=provider.headers,
            header_secrets=provider.header_secrets,
        )


def _deprecation(candidate: Candidate, facts: CandidateFacts) -> list[str]:
    if candidate.entry.deprecated is not False and (words := deprecation_of(candidate.model)):
        return [f"Model {candidate.name} {words}."]
    return [f"Model {candidate.name} is deprecated."] if facts.deprecated else []


def _nothing_fits(name: str, failures: list[str], *, advise: bool) -> ConfigError:
    if name != "auto" and name not in ROLES:
        named = "" if failures[0].startswith(f"{name}:") else f"{name}, which is "
        return ConfigError(f"Cannot use the model {named}{failures[0]}.")
    lines = [f"No model can serve as {name}.", *(f"- {failure}" for failure in failures)]
    ways = [WAYS.format(install=install_command("local"))] if advise else []
    return ConfigError("\n".join([*lines, *ways]))
