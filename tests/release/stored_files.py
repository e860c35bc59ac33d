"""Move a release's stored files between a scratch folder and the repository, where placeholders stand for paths."""

import hashlib
import sys
from pathlib import Path

import kward_host

HERE = Path(__file__).parent
CLIENT_FILES = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"}
USERS_OWN = {"theme": "dark", "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo mine"}]}]}}


def placeholders(root):
    """Each placeholder's value, for a scratch folder that holds `home` and the workspace `my work`."""
    return {
        "@DIGEST@": hashlib.sha256(str(root / "my work").encode()).hexdigest()[:24],
        "@LIBEXEC@": str(Path(kward_host.__file__).parents[2] / "libexec"),
        "@PACKAGES@": f"deps/python{sys.version_info.major}.{sys.version_info.minor}",
        "@PROGRAM@": str(Path(sys.executable).with_name("kward-host")),
        "@PYTHON@": sys.executable,
        "@ROOT@": str(root),
    }


def releases_with(folder):
    """The releases that stored this kind of thing."""
    return sorted(path.parent.name for path in HERE.glob(f"*/{folder}"))


def copy_replacing(source, target, replacements):
    """Copy a tree, replacing text in both the names and the contents of its files."""

    def replaced(text):
        for old, new in replacements.items():
            text = text.replace(old, new)
        return text

    for file in source.rglob("*"):
        if file.is_dir() or "__pycache__" in file.parts or file.suffix in (".lock", ".gem"):
            continue
        copy = target / replaced(str(file.relative_to(source)))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(replaced(file.read_bytes().decode()).encode())
        copy.chmod(0o700 if file.stat().st_mode & 0o100 else 0o600)
