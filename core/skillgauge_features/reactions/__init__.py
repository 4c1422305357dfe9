"""What people made of the answers in their history. Several features count that."""
