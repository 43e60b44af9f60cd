"""`fix`: from a diagnosis to one patch that has passed the trials, and its look."""
