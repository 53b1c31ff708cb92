"""The jobs that only Belote has."""
