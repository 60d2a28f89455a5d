"""What types say about their singers: repertoires, sharing, similarity and sequences."""
