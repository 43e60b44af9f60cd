"""Repairs of JavaScript and TypeScript."""
