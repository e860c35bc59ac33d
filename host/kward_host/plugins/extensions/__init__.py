"""What plugins add to a frontend, while it runs: canvases, tabs and transports."""
