"""Sources, changes, earlier versions and unsaved text. Durable."""
