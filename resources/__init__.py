"""Styles, icons and the demo stores."""
