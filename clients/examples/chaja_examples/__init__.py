"""The example assistants and their documents: a barter marketplace and a pet-care chat."""

from pathlib import Path

EXAMPLES = Path(__file__).parent
