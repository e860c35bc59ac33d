"""The command group, and the exit statuses."""

from __future__ import annotations

import gc
import io
import sys

import click
from click.shell_completion import get_completion_class

from kward_host import __version__
from kward_host.base.errors import HostError, describe_os_error
from kward_host.base.secrets.known import redacted
from kward_host.frontends.cli.support.groups import LazyGroup
from kward_host.frontends.cli.support.options import chosen_folders, chosen_workspace, host_options
from kward_host.frontends.shared.terminal.output import complain

_NAME = "kward-host"
_INTERRUPTED = 130
_IN_OWN_MODULE = "approve ask bundle daemon deps emit hooks mcp replay rpc rules serve transport undo"
_MODULES = {
    **{name: name for name in _IN_OWN_MODULE.split()},
    **dict.fromkeys(("plugins", "run", "action", "tool"), "plugins"),
    "test": "testing",
    "scan": "scan",
    **dict.fromkeys(("new", "check", "types"), "authoring"),
    **dict.fromkeys(("hook", "install", "uninstall"), "agents"),
}


class _Main(LazyGroup):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not cmd_name.startswith("-") or ctx.resilient_parsing:
            return super().get_command(ctx, cmd_name)
        from kward_host.frontends.cli.commands.modes import startup_option

        return startup_option(cmd_name)


@click.group(
    _NAME,
    cls=_Main,
    modules=_MODULES,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100, "ignore_unknown_options": True},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
@host_options
@click.pass_context
def main(context: click.Context) -> int:
    """Run Kward's Ruby plugins, and Python, command and HTTP hooks, in one decision pipeline.

    With no command it opens a console, which reloads plugins as you save them.

    Plugins come from ~/.kward/plugins. Config comes from ~/.kward/config.json, or from KWARD_CONFIG_PATH.

    \b
    Try:  kward-host emit shell_command_before command="rm -rf /" --explain
          kward-host hooks doctor

    Exit status: 0 allowed or done, 2 not allowed, 1 an error.
    """
    if not gc.isenabled():  # The program has paused it for its imports, whose objects live to the end.
        gc.freeze()
        gc.enable()
    if context.invoked_subcommand:
        return 0
    from kward_host.frontends.console.interpreter import FROM_THE_CLI
    from kward_host.frontends.console.main import open_console

    commands = {name: command for name in FROM_THE_CLI if (command := main.get_command(context, name))}
    return open_console(chosen_folders(), chosen_workspace(), commands)


@main.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print a shell's completion script.

    \b
    bash, zsh:  eval "$(kward-host completion bash)"
    fish:       kward-host completion fish | source
    """
    script = get_completion_class(shell)
    assert script
    click.echo(script(main, {}, _NAME, "_KWARD_HOST_COMPLETE").source())


def _breakpoint(*_arguments: object, **_options: object) -> None:
    from kward_host.frontends.cli.support.breakpoints import stop_in  # Importing pdb would slow every start.

    stop_in(sys._getframe(1))


def run() -> int:
    sys.breakpointhook = _breakpoint
    try:
        return int(main.main(prog_name=_NAME, standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.ClickException as error:
        error.show(said := io.StringIO())  # Click would exit with 2, which here means "not allowed".
        click.echo(redacted(said.getvalue()), err=True, nl=False)
    except click.Abort:
        return _INTERRUPTED
    except HostError as error:
        complain("error", str(error))
    except OSError as error:
        complain("error", describe_os_error(error))
    return 1
