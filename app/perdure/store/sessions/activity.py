"""What one session asks Postgres about others, to tell a slow statement from a silent socket."""

from collections.abc import Collection

# A role that the URL takes on may not see or end the sessions of the role that logged in.
AS_LOGIN_ROLE = "SET ROLE NONE"


def quiet_seconds(pids: Collection[int]) -> str:
    """Each pid, and how long Postgres has had nothing to do for it: 0 while it works."""
    return f"""
        SELECT pid, CASE WHEN state = 'active' AND wait_event_type IS DISTINCT FROM 'Client' THEN 0
            ELSE extract(epoch FROM clock_timestamp() - state_change)::float8 END
        {_sessions(pids)} AND state_change IS NOT NULL"""


def end(pids: Collection[int]) -> str:
    """Gives a row for each session that was still there."""
    return f"SELECT pg_terminate_backend(pid) {_sessions(pids)}"


def _sessions(pids: Collection[int]) -> str:
    """Only this replica's, since a pooler lends a session again and a pid is used again."""
    return f"""
        FROM pg_stat_activity WHERE pid IN ({", ".join(map(str, pids))}) AND pid <> pg_backend_pid()
            AND application_name = current_setting('application_name')"""
