"""Draw the README's picture from a real run of the console: PYTHONPATH=tests ./run python -m support.screenshot FILE"""

import html
import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path

from support.terminal import Terminal
from support.world import PROJECT

WIDTH, HEIGHT, MARGIN = 8.4, 19, 16
COLOURS = {
    "default": "#d8dee9",
    "red": "#f07178",
    "green": "#a3d977",
    "brown": "#ffcb6b",
    "cyan": "#7fdbca",
    "brightblack": "#7b8496",
}
STATUS = 'Kward.plugin { |plugin| plugin.footer { "topic · 7 hooks" } }'


def run(home):
    shutil.copytree(PROJECT / "plugins_example", home / "plugins_example")
    shutil.copytree(PROJECT / "plugins_example", home / ".kward/plugins")
    shutil.copy(PROJECT / "plugins_example/config.json", home / ".kward")
    (home / ".kward/plugins/footer.rb").write_text(STATUS)
    os.environ.setdefault("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
    os.environ["HOME"] = str(home)
    os.environ.pop("KWARD_CONFIG_PATH", None)
    os.chdir(home)
    console = Terminal(rows=32, columns=110)
    console.ready()
    for line, end in (
        ("!rm -rf build", "Declined"),
        ('/emit shell_command_before command="git push --force origin topic" cwd=/project', "allowed (modify)"),
        ("/stopped", "rm -rf: 1"),
    ):
        console.type(line)
        console.see(end)
        console.ready()
    console.press("/h")
    console.see("Show this")
    console.child.close(force=True)
    return console


def draw(console):
    rows = len(console.text.split("\n"))
    width, height = console.screen.columns * WIDTH + 2 * MARGIN, rows * HEIGHT + 2 * MARGIN
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height}" font-family="monospace" font-size="14">'
    yield '<rect width="100%" height="100%" rx="8" fill="#1b1f27"/>'
    for y in range(rows):
        cells = [(x, console.screen.buffer[y][x]) for x in range(console.screen.columns)]
        for (fg, bg, bold), run in itertools.groupby(cells, lambda cell: (cell[1].fg, cell[1].bg, cell[1].bold)):
            run = list(run)
            left, top, text = MARGIN + run[0][0] * WIDTH, MARGIN + y * HEIGHT, "".join(cell.data for _, cell in run)
            if bg != "default":
                yield f'<rect x="{left:.1f}" y="{top}" width="{len(run) * WIDTH:.1f}" height="{HEIGHT}" fill="#{bg}"/>'
            left += (len(text) - len(text.lstrip())) * WIDTH
            if text := text.strip():
                style = f'fill="{COLOURS.get(fg, "#" + fg)}"' + ' font-weight="bold"' * bold
                place = f'x="{left:.1f}" y="{top + 14}" textLength="{len(text) * WIDTH:.1f}"'
                yield f"<text {place} {style}>{html.escape(text).replace(' ', '&#160;')}</text>"
    yield "</svg>\n"


if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        target.write_text("\n".join(draw(run(Path(scratch).resolve()))))
