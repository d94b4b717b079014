import hashlib


def text_key(text: str) -> bytes:
    """Stands for a text in caches and on disk, so it must never change."""
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
