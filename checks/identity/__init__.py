"""How tests are named, in reports, leases, commands and trailers."""
