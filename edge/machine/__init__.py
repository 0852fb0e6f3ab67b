"""What the user knows about the machine."""
