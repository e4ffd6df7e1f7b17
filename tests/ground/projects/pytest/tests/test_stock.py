import pytest

from shop.stock import POSTAGE, audit, drain, label, shelf


class TestCount:
    def test_empty(self):
        assert len(shelf()) == 0


def test_label():
    assert label() == b"tea"


def test_drain():
    assert drain(2) == 0


def test_postage(request):
    assert POSTAGE[request.config.getoption("region")] < 10


@pytest.mark.nightly
def test_audit():
    assert audit() == "balanced"
