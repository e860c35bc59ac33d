"""Test plugins, Ruby or Python, with no agent. In pytest, `load_plugin` is a fixture too."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kward_host.testing.kit import HookCrashed as HookCrashed
    from kward_host.testing.kit import LoadedPlugin as LoadedPlugin
    from kward_host.testing.kit import load_plugin as load_plugin
else:
    __all__ = ["HookCrashed", "LoadedPlugin", "load_plugin"]

    # On first use, since every pytest run in this environment imports the fixture.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'kward_host.testing' has no attribute {name!r}")
        return getattr(__import__("kward_host.testing.kit", fromlist=[name]), name)
