"""Print the OpenAPI document of a server with every feature, for the package's types."""

import json
import tempfile

from perdure import create_app

with tempfile.TemporaryDirectory() as project:
    print(json.dumps(create_app(project).openapi()))
