"""Real use: the episodes in the hosts' transcripts, and what people made of them."""
