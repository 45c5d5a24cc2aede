"""A schema that is missing, or closed to the role, is made or named."""

import uuid

import pytest

from tests.support import perdure

pytestmark = pytest.mark.empty_database


@pytest.mark.parametrize("path", ["App", "%22$user%22,%22My%20app%22"])
def test_migrate_makes_the_schema_that_the_url_names(project, host, postgres_url, path):
    folder, url = project(), f"{postgres_url}?search_path={path}"

    perdure("migrate", folder, database_url=url)

    server = host(folder, database_url=url)
    assert server.wait_for_run(server.submit()["runId"])["text"] == "OK"


@pytest.mark.parametrize("schema", ["public", "app"])
def test_a_role_with_no_rights_is_told_the_grant(project, postgres, postgres_url, schema):
    role = f"role_{uuid.uuid4().hex[:8]}"
    postgres.sql(f"CREATE ROLE {role} LOGIN; CREATE SCHEMA app", url=postgres_url)
    url = f"{postgres_url.replace('postgres@', f'{role}@')}?search_path={schema}"

    done = perdure("serve", project(), "--port", 0, database_url=url, check=False)

    assert f"perdure migrate --role {role}" in done.stdout + done.stderr
