"""An assistant's TOML file: its schema, its fixed texts and how it is read."""
