from enum import StrEnum, auto


class Remedy(StrEnum):
    """A change to the `Options` that would help. Each caller words it for its own users."""

    CHOOSE_TITLE = auto()
    CHOOSE_TEXT = auto()
    CHOOSE_TITLE_AND_TEXT = auto()
    # A name to exclude matches nothing.
    CORRECT_SECTION = auto()
    CORRECT_COLUMN = auto()
    # Something that was excluded before is gone from the file.
    FORGET_SECTIONS = auto()
    FORGET_COLUMNS = auto()
    # A new source holds something that another source excludes.
    EXCLUDE_SECTION = auto()
    EXCLUDE_COLUMN = auto()


class FileError(Exception):
    """A file cannot be used. The message names the cause, and whoever catches it adds the file's name."""

    def __init__(self, message: str, *remedies: Remedy) -> None:
        super().__init__(message)
        self.remedies = remedies

    def at(self, place: str) -> "FileError":
        return FileError(f"{place}{self}", *self.remedies)
