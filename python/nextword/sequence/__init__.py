"""Models that read a whole sequence, of words or of feature vectors."""
