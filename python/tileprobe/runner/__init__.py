"""What the command line needs to run a user's test. Nothing here is public."""
