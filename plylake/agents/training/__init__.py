"""Training networks. Only the worker process imports torch: beside LightGBM it can crash."""
