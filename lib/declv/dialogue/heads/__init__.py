"""What each dialogue task puts on top of the autoencoder."""
