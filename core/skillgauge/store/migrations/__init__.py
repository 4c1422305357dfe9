"""Bringing an older store to today's format.

`steps` is the SQL, which runs when the store is opened. The other modules do what needs the user's
files or the graders, and so runs later.
"""
