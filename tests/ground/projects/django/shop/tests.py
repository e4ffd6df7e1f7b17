from django.conf import settings
from django.test import tag

from config.marks import Marked
from shop.models import Item


class CartTests(Marked):
    @tag("money")
    def test_price(self):
        self.assertEqual(Item.objects.create().cents, 200)

    @tag("money")
    def test_price_of_postage(self):
        self.assertLess(settings.POSTAGE, 10)
