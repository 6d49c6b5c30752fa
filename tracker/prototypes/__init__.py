"""Jones and Poggio's prototype model. It knows nothing of faces."""
