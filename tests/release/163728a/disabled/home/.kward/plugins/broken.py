raise RuntimeError("This file is disabled.")
