"""Belote Contrée."""
