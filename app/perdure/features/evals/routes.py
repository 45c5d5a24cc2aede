"""A run as a case."""

from fastapi import Response

from perdure.features.evals.from_run import as_yaml, case_of
from perdure.store.database import Database
from perdure.web.routing import Caller, Given, api

router = api("runs")
YAML = "application/yaml"


@router.get("/runs/{run}/case", response_class=Response, responses={200: {"content": {YAML: {}}}})
async def get_case(caller: Caller, database: Given[Database], run: str) -> Response:
    """The run's turn as a file for `perdure eval`."""
    case = await database.read(case_of, caller.user, run)
    download = {"Content-Disposition": 'attachment; filename="case.yaml"'}
    return Response(as_yaml(case), media_type=f"{YAML}; charset=utf-8", headers=download)
