"""Reads shell text: `respell` and `parse` make a `syntax` tree of it, and `walk` follows that as bash would."""
