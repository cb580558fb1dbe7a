"""`forkwise init`: from a project as it comes to a manifest that works."""
