"""List the options of each config group. Choose one with group=option."""

from rlx.commands.parser import Parser
from rlx.errors import UsageError, suggest
from rlx.experiment.catalog import catalog


def main(arguments: list[str]) -> int:
    parser = Parser("rlx list", __doc__)
    parser.add_argument("group", nargs="?", help="only this group")
    parser.add_config_dir()
    options = parser.parse_args(arguments)

    groups = catalog(options.config_dir)
    if options.group and options.group not in groups:
        raise UsageError(
            f"{options.group} is not a group.{suggest(options.group, groups)}\n"
            f"Choose from: {', '.join(groups)}."
        )
    for group in [options.group] if options.group else groups:
        print(group)
        for option, description in groups[group].items():
            print(f"  {option:<22} {description}".rstrip())
    return 0
