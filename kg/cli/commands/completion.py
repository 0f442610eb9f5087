import click


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def run_command(ctx: click.Context, shell: str) -> None:
    """Print a script that completes commands, queries and pages.

    \b
    bash, zsh:  eval "$(kg completion bash)"
    fish:       kg completion fish | source
    """
    from click.shell_completion import shell_complete

    shell_complete(ctx.find_root().command, {}, "kg", "_KG_COMPLETE", f"{shell}_source")
