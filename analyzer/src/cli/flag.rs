//! `hangproof flag`: the JVM argument that loads the agent.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::{ArgMatches, Command};

use super::agent_file::find_agent;
use super::options;

const EXAMPLES: &str = "\
Examples:
  java \"$(hangproof flag)\" -jar app.jar
  hangproof flag --after 10s --report /var/log/hang-%p.jsonl >> jvm.options";

pub fn command() -> Command {
    Command::new("flag")
        .about("Print the JVM argument that loads the agent")
        .args(options::arguments())
        .after_help(EXAMPLES)
}

pub fn execute(arguments: &ArgMatches) -> anyhow::Result<ExitCode> {
    writeln!(io::stdout(), "{}", agent_flag(arguments)?).context("cannot print the flag")?;
    Ok(ExitCode::SUCCESS)
}

pub fn agent_flag(arguments: &ArgMatches) -> anyhow::Result<String> {
    let options = options::read(arguments)?.to_string();
    let agent = find_agent()?;
    let path = agent.to_str().with_context(|| format!("the path {} is not UTF-8", agent.display()))?;
    // The JVM takes everything after the first equals sign for options.
    ensure!(!path.contains('='), "the JVM cannot load {path}, whose path has an '='; move hangproof to another folder");
    let separator = if options.is_empty() { "" } else { "=" };
    Ok(format!("-agentpath:{path}{separator}{options}"))
}
