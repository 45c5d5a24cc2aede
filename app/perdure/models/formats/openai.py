"""What OpenAI's two formats share."""

import mimetypes
import re

from perdure.core.values import Json, digest, dumps
from perdure.models.endpoint import host_of
from perdure.models.formats.media import Media
from perdure.models.formats.schemas import is_strict
from perdure.models.formats.writer import Writer, at_openai, model_version

ALWAYS_REASONS = re.compile(r"o\d|gpt-5(?!\.|-chat)")
OWN_MODEL = re.compile(r"(^|[/.:])(gpt-\d|o\d($|-)|chatgpt)")
TAKE_CACHE_KEYS = ("api.mistral.ai", "openrouter.ai")


class OpenAiWriter(Writer):
    def takes_late_context(self) -> bool:
        """Other models' templates refuse such a message, move it to the start, or drop it."""
        return bool(OWN_MODEL.search(self.endpoint.model))

    def cache_key(self) -> Json:
        """It routes a thread's requests to the machine that has their start in its cache."""
        endpoint, key = self.endpoint, self.request.cache_key
        wanted = at_openai(endpoint) or bool(OWN_MODEL.search(endpoint.model))
        wanted = wanted or host_of(endpoint.base_url) in TAKE_CACHE_KEYS
        return {"prompt_cache_key": key} if key and wanted and self.uses("cache hints") else {}

    def effort(self) -> str | None:
        return "none" if self.reasoning == "off" else self.reasoning

    def sampling(self) -> Json:
        model = self.endpoint.model
        version = model_version(model, "gpt")  # From 5.5 on they reason unless told not to.
        reasons = self.reasoning != "off" and version >= (5 if self.reasoning else 5.5)
        return self.temperature(not reasons and not ALWAYS_REASONS.match(model))

    def output_format(self, schema: Json) -> Json:
        strict = is_strict(schema) and self.uses("exact schema", digest(dumps(schema)))
        return {"name": "answer", "schema": schema, "strict": strict}


def file_fields(media: Media) -> Json:
    if media.source != "data":
        return {"file_id" if media.source == "file" else "file_url": media.value}
    extension = mimetypes.guess_extension(media.mime_type) or ""
    name = (
        media.name
        if extension and media.name.lower().endswith(extension)
        else f"attachment{extension}"
    )
    return {"filename": name, "file_data": media.url}
