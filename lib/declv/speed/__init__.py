"""How fast the scorers predict and train, beside other ways to do the same job."""
