"""Characters that mirror the user: a drawn cartoon, a photograph, or the user re-synthesised."""
