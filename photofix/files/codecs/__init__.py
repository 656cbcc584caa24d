"""One module a format, each with `read` and `write`. They load on first use, as do the libraries they need."""
