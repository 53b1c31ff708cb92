"""Search in Belote: the double-dummy solver, sampled deals, and tree search over them."""
