"""The stored trials that later audits compare with."""
