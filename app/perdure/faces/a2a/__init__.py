"""A2A over JSON-RPC. A context is a thread, and a task is a run with those that go on with it."""
