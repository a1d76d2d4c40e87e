"""The tables and the page that `trisim similarity` writes."""
