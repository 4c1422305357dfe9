"""Each installed asset's verdict, and what to do about it."""
