"""The GitHub client."""

from bot.github._app import Delivery, GitHubApp

__all__ = ["Delivery", "GitHubApp"]
