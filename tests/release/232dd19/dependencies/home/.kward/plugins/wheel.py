# /// script
# dependencies = ["kwscore"]
# ///
import kward_host, kwscore
kward_host.Plugin().command("wheel")(lambda: kwscore.VERSION)
