"""Measurements and stress trials. They use the frameworks that `make test` installs, in temporary folders."""
