class StartupError(Exception):
    """The service cannot start. The message names the cause and what to do."""

    exit_status = 1
