"""The parts of an upgrade that need the user's files or the graders, and so run later.

The SQL is in `store.schema`, and runs when the store is opened.
"""
