"""Audits of production records, and bundles that prove them."""
