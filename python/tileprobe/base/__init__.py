"""What the front ends, the cluster and the runner all use. Nothing here is public."""
