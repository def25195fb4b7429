"""Other packages' interfaces, over nextword's models."""
