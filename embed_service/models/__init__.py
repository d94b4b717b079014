"""Loading, compiling and scheduling the models."""
