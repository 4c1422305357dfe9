"""The gate for a pull request: an edit, judged by the tests of the branch that it goes into."""
