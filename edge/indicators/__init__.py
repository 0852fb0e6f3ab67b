"""What is measured in a window: families of lines, band levels and velocity."""
