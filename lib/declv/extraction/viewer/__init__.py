"""One HTML page that shows graphs beside their texts, and needs no network."""
