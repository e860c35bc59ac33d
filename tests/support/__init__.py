"""What tests share: scratch worlds, scripted models, terminals, servers and misbehaving plugins."""
