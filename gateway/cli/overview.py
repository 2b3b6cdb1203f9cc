"""The list of commands. It is plain data, since loading the parser would take most of the time to show it."""

ABOUT = "A bot with a long memory, in the chat apps on your phone."
DATA_DIR = "Where all data is kept. By default, your user data folder."

# Name, function or app in this package, and help, whose first paragraph is the command's line in the list.
COMMANDS = (
    ("run", "run:run", "Run the gateway in the foreground, until Ctrl-C or SIGTERM."),
    ("chat", "chat:chat", "Talk to a bot from the terminal.\n\nCtrl-C stops an answer, and Ctrl-D leaves."),
    ("setup", "setup:setup", "Connect a model, then a chat app."),
    ("login", "login:app", "Connect a bot to a chat app."),
    ("pair", "pair:app", "Admit, list and revoke people.\n\nA pairing code admits its holder: homing pair CODE NAME"),
    ("memory", "memory:app", "Read and change memory."),
    ("rule", "rule:app", "Manage reminders and reports."),
    ("bot", "bot:app", "Manage bots."),
    ("group", "group:app", "Manage groups of bots that share memory."),
    ("review", "review:app", "Review or tidy a bot's memory and directory.\n\nWith no command, it runs a review."),
    ("import", "importing:app", "Bring bots over from another program."),
    ("mcp", "mcp:mcp", "Serve a bot's memory to a desktop agent.\n\nIt speaks MCP over standard input and output."),
    ("usage", "usage:usage", "Show tokens and cost, in US dollars."),
    ("prompt", "prompt:prompt", "Print what a bot would send to its model next.\n\nNothing is sent or changed."),
    ("token", "token:token", "Print the console's token and login link.\n\nOnly the token goes to standard output."),
    ("service", "upkeep:service", "Start the gateway when you log in."),
    ("backup", "upkeep:backup", "Write all data to one archive, even while the gateway runs."),
    ("restore", "upkeep:restore", "Bring a backup back. The gateway must be stopped."),
    ("doctor", "doctor:doctor", "Check the installation, and say how to mend it.\n\nIt exits with 1 if a check fails."),
)


def overview() -> str:
    commands = "\n".join(f"  {name:9}{about.splitlines()[0]}" for name, _, about in COMMANDS)
    return f"""\
Usage: homing COMMAND [OPTIONS]

{ABOUT}

Commands:
{commands}

Options:
  --data-dir PATH  {DATA_DIR}
                   HOMING_DATA_DIR sets it too.
  --version        Show the version.
  --help, -h       Show this, or after a command, that command's own help."""
