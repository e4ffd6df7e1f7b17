import os

import pytest


@pytest.fixture(autouse=True)
def mark(request):
    with open(os.environ["GROUND_MARKS"], "a") as marks:
        print(f"web/{request.node.name}", file=marks)
