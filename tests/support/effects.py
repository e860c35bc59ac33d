"""A scratch project for working out effects in. No command is ever run."""

from kward_host.effects import Surroundings, of_shell

FILES = (
    ".env", ".env.local", ".env.example", ".gitignore", "app/.env.production", "src/main.py", "build/out.o", "file.txt",
    "../.ssh/id_ed25519", "../.ssh/config", "../.aws/credentials", "../other/a.txt", "../.kward/plugins/a.txt",
)  # fmt: skip


class Project:
    """A repository on the branch main, at ~/project, with a link `outlink` to ~/other."""

    def __init__(self, folder):
        folder = folder.resolve()
        self.home = folder / "home"
        self.root = self.home / "project"
        self.environment = {"HOME": str(self.home), "TMPDIR": str(folder / "tmp")}
        self.root.mkdir(parents=True)
        (folder / "tmp").mkdir()
        for name in FILES:
            self.write(name)
        self.write(".git/HEAD", "ref: refs/heads/main\n")
        (self.root / "outlink").symlink_to(self.home / "other")

    def write(self, name, text=""):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def effects(self, text, **environment):
        return of_shell(text, str(self.root), Surroundings(str(self.root), self.environment | environment))

    def commands(self, text, **environment):
        """Each as one text, with its words between commas."""
        return [",".join([command.program, *command.args]) for command in self.effects(text, **environment).commands]

    def paths(self, text):
        """What is read, written and deleted, as in "r:a w:b d:~/c"."""
        effects = self.effects(text)
        lists = {"r": effects.reads, "w": effects.writes, "d": effects.deletes}
        return " ".join(f"{letter}:{self.short(path)}" for letter, paths in lists.items() for path in paths)

    def short(self, path):
        if path == str(self.root):
            return "."
        return (
            path.removeprefix(f"{self.root}/").replace(str(self.home), "~").replace(self.environment["TMPDIR"], "TMP")
        )
