from tests.durable.desk import desk  # noqa: F401
