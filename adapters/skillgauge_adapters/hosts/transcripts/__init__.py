"""What the hosts' transcript readers share."""
