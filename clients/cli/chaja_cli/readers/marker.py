"""The mark that keeps a part of a file out of the index."""

import re

_WORDS = r"(?:internal(?:[ _-](?:only|use|use only))?|내\s?부(?:\s?(?:용|전용))?|대외비)"
# Backslashes are Markdown's escapes, and the other brackets are what Korean keyboards offer.
MARKER = re.compile(rf"\\?[\[［【〔]\s{{0,3}}{_WORDS}\s{{0,3}}\\?[\]］】〕]", re.IGNORECASE)
