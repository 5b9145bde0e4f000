"""Native projects: a C++ main, with the scripts that make its data and check its results."""
