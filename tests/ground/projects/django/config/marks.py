import os

from django.test import TestCase


class Marked(TestCase):
    def setUp(self):
        with open(os.environ["GROUND_MARKS"], "a") as marks:
            print(self.id(), file=marks)
