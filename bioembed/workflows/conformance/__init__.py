"""What `plugin check` and `bioembed.testing` run."""
