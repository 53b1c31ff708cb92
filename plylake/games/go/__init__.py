"""Go, which has no rules here and is known from its records."""
