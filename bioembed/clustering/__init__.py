"""Every way from vectors to groups."""
