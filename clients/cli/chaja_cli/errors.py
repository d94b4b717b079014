class CommandError(Exception):
    """Ends a command with a message that names the cause."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status
