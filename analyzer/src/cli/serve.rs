//! `hangproof serve`: the analyzer process. Only the agent starts it.

use std::process::ExitCode;

use clap::{Arg, ArgMatches, Command};
use hangproof_trace::options::Options;

pub fn command() -> Command {
    Command::new("serve").hide(true).arg(Arg::new("options").value_name("OPTIONS").help("The agent's option string"))
}

pub fn execute(arguments: &ArgMatches) -> anyhow::Result<ExitCode> {
    let options = Options::parse(arguments.get_one::<String>("options").map_or("", String::as_str))?;
    hangproof_analyzer::serve(&options)?;
    Ok(ExitCode::SUCCESS)
}
