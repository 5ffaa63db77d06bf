//! `hangproof run`: becomes the user's command, so that its status, signals and terminal are the command's own.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, ExitCode};

use anyhow::Context;
use clap::{Arg, ArgMatches, Command, value_parser};

use super::{flag, options};

/// Every JVM reads this variable, whichever launcher starts it.
const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";

const EXAMPLES: &str = "\
'java' gets the agent as an argument. Any other command gets it through JAVA_TOOL_OPTIONS,
so every JVM that it starts is watched. The exit status is the command's.

Examples:
  hangproof run -- java -jar app.jar
  hangproof run --after 500ms --on-hang exit -- java -cp classes Main
  hangproof run --on-hang throw --report hang-%p.jsonl -- mvn test";

pub fn command() -> Command {
    let words = Arg::new("command")
        .value_name("COMMAND")
        .help("The program to run, and its arguments")
        .required(true)
        .num_args(1..)
        .trailing_var_arg(true)
        .value_parser(value_parser!(OsString));
    Command::new("run").about("Run a command with the agent").args(options::arguments()).arg(words).after_help(EXAMPLES)
}

pub fn execute(arguments: &ArgMatches) -> anyhow::Result<ExitCode> {
    let flag = flag::agent_flag(arguments)?;
    let mut words = arguments.get_many::<OsString>("command").into_iter().flatten();
    let program = Path::new(words.next().context("a command to run is needed")?);
    let mut command = process::Command::new(program);
    if program.ends_with("java") {
        command.arg(flag);
    } else {
        command.env(TOOL_OPTIONS, tool_options_with(&flag));
    }
    Err(command.args(words).exec()).with_context(|| format!("cannot run {}", program.display()))
}

fn tool_options_with(flag: &str) -> OsString {
    let mut options = env::var_os(TOOL_OPTIONS).unwrap_or_default();
    if !options.is_empty() {
        options.push(" ");
    }
    options.push(quote(flag));
    options
}

/// The JVM splits the variable at white space outside quotes. It has no escapes, but joins adjacent quoted pieces.
fn quote(word: &str) -> String {
    if word.contains(|character: char| character.is_whitespace() || matches!(character, '"' | '\'')) {
        format!("\"{}\"", word.replace('"', r#""'"'""#))
    } else {
        word.to_owned()
    }
}
