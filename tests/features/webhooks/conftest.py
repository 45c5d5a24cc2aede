import os

import pytest

from tests.durable.desk import desk  # noqa: F401
from tests.support.receiver import SECRET_ENV, Receiver


@pytest.fixture
def app():
    os.environ.update(SECRET_ENV)
    with Receiver() as receiver:
        yield receiver
