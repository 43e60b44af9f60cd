"""One module a kind of job, and `work`, which carries one out for the App."""
