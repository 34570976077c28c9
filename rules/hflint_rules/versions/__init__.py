"""Names and keywords that the user's versions of the libraries do not have."""
