"""How a skill stands, worked out from what the store holds."""
