"""What each asset's real use comes to."""
