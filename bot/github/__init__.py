"""The GitHub client."""

from flakewarden.bot.github.app import Delivery, GitHubApp

__all__ = ["Delivery", "GitHubApp"]
