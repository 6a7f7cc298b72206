from itertools import count

import pytest

_numbers = count()


@pytest.fixture(scope="session")
def new_namespace():
    """Keeps what one test's nodes leave behind in the graph away from the next test's."""
    return lambda: f"/test_{next(_numbers)}"
