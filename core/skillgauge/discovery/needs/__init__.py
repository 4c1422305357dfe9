"""Finding what an asset needs, by reading its files. Nothing in them is run."""
