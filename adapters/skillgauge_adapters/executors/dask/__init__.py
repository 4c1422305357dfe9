"""Making a study's calls on a Dask cluster."""
