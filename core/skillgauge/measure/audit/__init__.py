"""`audit`: which skills got worse, and whether the model or an edit did it."""
