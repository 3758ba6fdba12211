import pytest

from benchmarks.driver import Visitor, chromium, chromium_path, serve
from tests.conftest import require


@pytest.fixture(scope="package")
def browser():
    require(chromium_path(), "Chromium is not on the PATH (docs/development.md)")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    """`streamlit run app.py`, shared by the tests. On it, every visitor is the host."""
    with serve(tmp_path_factory.mktemp("served")) as running:
        yield running


@pytest.fixture
def visit(browser, request):
    """Opens a browser with its own cookies, on the shared server or on the one given."""
    visits = []

    def visitor(on=None, **options):
        on = on or request.getfixturevalue("server")
        visits.append((Visitor(browser, on.url, **options), on, len(on.log.read_bytes())))
        return visits[-1][0]

    yield visitor
    for each, _, _ in visits:
        each.context.close()
    for each, on, start in visits:
        assert not each.problems
        assert "Traceback" not in on.log.read_bytes()[start:].decode()
