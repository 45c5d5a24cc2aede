import pytest

from perdure.core.settings import Settings
from perdure.store.schema import open_database


@pytest.fixture
def opened(tmp_path):
    return lambda url, **settings: open_database(tmp_path, Settings(database_url=url, **settings))


@pytest.fixture
async def database(opened, database_url):
    async with opened(database_url) as database:
        yield database
