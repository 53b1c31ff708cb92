"""What every other part may use: errors, progress, files, threads and Numba."""
