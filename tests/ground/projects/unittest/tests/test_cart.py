from marks import Marked
from shop.cart import count, total


class Cart(Marked):
    def test_count(self):
        """Counts what is in the cart."""
        self.assertEqual(count([200, 300]), 2)

    def test_count_again(self):
        self.assertEqual(total([]), 0)

    def test_total(self):
        for currency, want in [("eur", 500), ("us dollar", 550)]:
            with self.subTest(currency=currency):
                self.assertEqual(total([200, 300], currency), want)
