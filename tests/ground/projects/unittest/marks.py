import os
import unittest


class Marked(unittest.TestCase):
    def setUp(self):
        with open(os.environ["GROUND_MARKS"], "a") as marks:
            print(self.id().removeprefix("tests."), file=marks)
