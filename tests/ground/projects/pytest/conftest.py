import os

import pytest

pytest_plugins = ["pytester"]


def pytest_addoption(parser):
    parser.addoption("--region", default="home")


@pytest.fixture(autouse=True)
def mark(request):
    with open(os.environ["GROUND_MARKS"], "a") as marks:
        print(request.node.nodeid.removeprefix("tests/"), file=marks)
