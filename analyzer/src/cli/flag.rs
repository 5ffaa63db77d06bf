//! `hangproof flag`: the JVM argument that loads the agent.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::{ArgMatches, Command};

use super::options;

const AGENT: &str = "libhangproof.so";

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

/// Looks beside the executable, as Cargo builds it, then in the `lib` beside its `bin`.
fn find_agent() -> anyhow::Result<PathBuf> {
    let executable = env::current_exe().context("cannot find this executable")?;
    let beside = executable.with_file_name(AGENT);
    let in_lib = executable.ancestors().nth(2).map(|prefix| prefix.join("lib").join(AGENT));
    let found = [Some(beside.clone()), in_lib].into_iter().flatten().find(|path| path.is_file());
    found.with_context(|| format!("cannot find the agent {}; build it with 'cargo build --release'", beside.display()))
}
