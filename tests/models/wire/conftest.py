import pytest

from tests.models.wire.dialects import FORMATS
from tests.models.wire.provider import RECORDINGS, Provider

collect_ignore = [] if RECORDINGS.is_dir() else ["test_recordings.py"]


@pytest.fixture(params=FORMATS)
def api(request):
    return request.param


@pytest.fixture
async def provider(api, monkeypatch):
    monkeypatch.setattr("perdure.models.http.FIRST_BACKOFF_SECONDS", 0.001)
    async with Provider(api) as playing:
        yield playing
