"""What OpenAI's two formats share."""

import mimetypes
import re

from perdure.core.values import Json, digest, dumps
from perdure.models.formats.schemas import is_strict
from perdure.models.formats.writer import Media, Writer, model_version

ALWAYS_REASONS = re.compile(r"o\d|gpt-5(?!\.|-chat)")


class OpenAiWriter(Writer):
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
    return {"filename": f"attachment{extension}", "file_data": media.url}
