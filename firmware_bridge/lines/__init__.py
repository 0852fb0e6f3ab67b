"""Lines of text to rows of numbers, for ports and files alike. No I/O."""
