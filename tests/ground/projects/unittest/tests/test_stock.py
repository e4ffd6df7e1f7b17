from marks import Marked
from shop.stock import drain, shelf


class Cart(Marked):
    @classmethod
    def setUpClass(cls):
        cls.shelf = shelf()

    def test_count(self):
        self.assertEqual(len(self.shelf), 0)


class Stock(Marked):
    def test_drain(self):
        self.assertEqual(drain(2), 0)
