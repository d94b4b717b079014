"""What both services need and neither owns: settings, keys, logs, SQL and start-up."""
