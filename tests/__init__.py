"""A package, so that it wins over the `tests` package that Definable's wheel installs."""
