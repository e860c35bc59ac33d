"""What `plugin.host` offers: config, storage, secrets and the model."""
