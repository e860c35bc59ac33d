"""What plugins register and the services they use, for Ruby and Python alike."""
