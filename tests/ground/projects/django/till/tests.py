from config.marks import Marked
from shop.models import Item


class CartTests(Marked):
    def test_price(self):
        self.assertEqual(Item.objects.count(), 0)
