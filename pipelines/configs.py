"""The settings that several jobs share."""

from dagster import Config


class PathConfig(Config):
    path: str
