"""Paper 2: finding rare positive documents with suggested keywords."""
