"""What a collection holds, and changing it from a file."""
