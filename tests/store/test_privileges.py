"""The queue under a role with few rights, and beside another project's."""

import uuid

import pytest

from tests.support import Hold, perdure, wait_for

pytestmark = pytest.mark.empty_database


@pytest.fixture
def role(postgres):
    name = f"role_{uuid.uuid4().hex[:8]}"
    postgres.sql(f"CREATE ROLE {name} LOGIN")
    return name


def test_a_server_names_the_grant_that_it_lacks_and_migrate_provides_it(
    project, host, postgres, postgres_url, role
):
    folder, as_role = project(), postgres_url.replace("postgres@", f"{role}@")
    postgres.sql(f"GRANT CREATE ON SCHEMA public TO {role}", url=postgres_url)

    def refusal():
        done = perdure("serve", folder, "--port", 0, database_url=as_role, check=False)
        assert done.returncode != 0
        return done.stdout + done.stderr

    assert f"GRANT CREATE ON DATABASE {postgres_url.rpartition('/')[2]} TO {role}" in refusal()
    postgres.sql(f"DROP OWNED BY {role}; CREATE TABLE theirs (key serial)", url=postgres_url)
    unknown = perdure("migrate", folder, "--role", "no", database_url=postgres_url, check=False)
    assert "There is no role 'no'" in unknown.stderr
    postgres.sql(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}", url=postgres_url)
    assert f"perdure migrate --role {role}" in refusal()
    postgres.sql(f"DROP OWNED BY {role}", url=postgres_url)

    perdure("migrate", folder, "--role", role, database_url=postgres_url)

    server = host(folder, database_url=as_role)
    assert server.wait_for_run(server.submit()["runId"])["text"] == "OK"
    may_read = "SELECT has_table_privilege(%s, 'theirs', 'SELECT')"
    assert postgres.sql(may_read, [role], url=postgres_url) == [(False,)]


def test_projects_in_two_schemas_have_a_queue_each(
    project, serve, host, model, postgres, postgres_url
):
    long = "L" * 60
    postgres.sql(f'CREATE SCHEMA app; CREATE SCHEMA "{long}"', url=postgres_url)
    settings = {"background_concurrency": 1}
    one = serve(project(), wait=False, database_url=f"{postgres_url}?search_path=app", **settings)
    two = host(project(), database_url=f"{postgres_url}?search_path=%22{long}%22", **settings)
    hold = Hold()
    model.reply(hold, "OK")
    ids = [one.wait_until_ready().submit()["runId"] for _ in range(3)]
    hold.wait()

    for _ in range(3):
        assert two.wait_for_run(two.submit()["runId"])["status"] == "completed"
    entries = "SELECT status FROM perdure_dbos_app.workflow_status ORDER BY 1"
    statuses = [("ENQUEUED",), ("ENQUEUED",), ("PENDING",)]
    wait_for(lambda: postgres.sql(entries, url=postgres_url) == statuses)
    hold.release()
    assert {one.wait_for_run(run_id)["status"] for run_id in ids} == {"completed"}
