"""The desk's calls. Each needs the backend key."""
