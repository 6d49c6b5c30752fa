"""Many recordings at once: finding them, sharing them out, and keeping account of what is done."""
