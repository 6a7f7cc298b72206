"""The `lcil` command. Each subcommand imports what it needs, so that help is quick."""
