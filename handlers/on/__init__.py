"""The handlers of queued events: one module for each kind."""
