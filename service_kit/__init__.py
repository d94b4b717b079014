"""What the services and the command need and none owns: settings, keys, logs, SQL, text and start-up."""
