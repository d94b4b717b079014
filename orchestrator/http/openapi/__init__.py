"""The OpenAPI description. A new route needs an entry in `operations.py`; a test fails until it has one."""
