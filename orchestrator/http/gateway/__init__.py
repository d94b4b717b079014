"""The embedding service's read calls as JSON, for callers without gRPC."""
