class ToolchainError(Exception):
    """A compiler is missing, mismatched or broken. The message names the cause and the way out."""
