//! `hangproof completions`: a script that lets a shell complete commands and options.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use clap::{Arg, ArgMatches, Command, value_parser};
use clap_complete::Shell;

const EXAMPLES: &str = "\
Examples:
  source <(hangproof completions bash)
  hangproof completions zsh > ~/.zfunc/_hangproof
  hangproof completions fish > ~/.config/fish/completions/hangproof.fish";

pub fn command() -> Command {
    let shell = Arg::new("shell").value_name("SHELL").required(true).value_parser(value_parser!(Shell));
    Command::new("completions")
        .about("Print a completion script for a shell")
        .arg(shell.help("The shell that will read the script"))
        .after_help(EXAMPLES)
}

pub fn execute(arguments: &ArgMatches) -> anyhow::Result<ExitCode> {
    let shell = *arguments.get_one::<Shell>("shell").context("a shell is needed")?;
    // The generators would offer the hidden commands too.
    let all = super::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set());
    let mut command = Command::new("hangproof").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    // They also panic if they cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "hangproof", &mut script);
    io::stdout().write_all(&script).context("cannot print the script")?;
    Ok(ExitCode::SUCCESS)
}
