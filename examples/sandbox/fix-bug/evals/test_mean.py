import unittest

from stats import mean


class Mean(unittest.TestCase):
    def test_no_values(self):
        with self.assertRaises(ValueError):  # noqa: PT027
            mean([])

    def test_some_values(self):
        assert mean([1, 2]) == 1.5
