"""Agents that speak the Agent Client Protocol: one transport, and a small profile for each."""
