"""Writing mapped records to the lake, and counting what became of each."""
