"""What clang and GCC have in common: building C and C++ through a wrapper, and repeating parts of a build."""
