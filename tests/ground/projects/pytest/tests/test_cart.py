import pytest

from shop.cart import count, total


@pytest.mark.parametrize("currency,want", [("eur", 500), ("us dollar", 550), ("it's \"odd\"", 600)])
def test_total(currency, want):
    assert total([200, 300], currency) == want


class TestCount:
    def test_empty(self):
        assert count([]) == 0

    def test_empty_again(self):
        assert total([]) == 0
