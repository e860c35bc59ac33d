require "kwscore"
Kward.plugin { |p| p.command("gem") { KWSCORE } }
