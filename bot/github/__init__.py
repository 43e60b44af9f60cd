"""The GitHub client."""

from bot.github._app import GitHubApp

__all__ = ["GitHubApp"]
