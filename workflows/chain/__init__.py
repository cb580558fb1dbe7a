"""The chain from a program to a promoted model. It reaches a compiler only through the interface in `compilers`."""
