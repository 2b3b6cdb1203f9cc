import pytest

from tests.real_model import llama


@pytest.fixture(scope="session")
def llama_url():
    """The `/v1` URL of a real model. Give its tests a timeout with `func_only=True`: the first set-up is long."""
    with llama.serving(llama.server_program(), llama.model_file()) as url:
        yield url
