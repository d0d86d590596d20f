"""Models of the vocal tract in one frame."""
