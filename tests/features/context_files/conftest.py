import pytest

from tests.features.context_files.searching import EmbeddingModel
from tests.support import Postgres
from tests.support.postgres import postgres_with_pgvector


@pytest.fixture
def embedder():
    model = EmbeddingModel()
    yield model
    model.close()


@pytest.fixture(scope="session")
def pgvector():
    with Postgres(postgres_with_pgvector()) as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "postgres"])
def vectors_url(request, tmp_path):
    """Like `database_url`, with the extension for vectors."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'perdure.db'}"
    return request.getfixturevalue("pgvector").create_database()
