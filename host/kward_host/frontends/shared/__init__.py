"""What two or more frontends have in common. Nothing here imports a frontend."""
