"""Rating prediction: tables in, arrays out."""
