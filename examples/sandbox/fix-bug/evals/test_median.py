import unittest

from stats import median


class Median(unittest.TestCase):
    def test_an_even_count(self):
        assert median([4, 1, 3, 2]) == 2.5

    def test_an_odd_count(self):
        assert median([9, 1, 5]) == 5
