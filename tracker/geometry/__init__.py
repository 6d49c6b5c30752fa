"""The lens, rotations and small linear algebra."""
