"""`view --export`: the viewer's pages as a static site."""
