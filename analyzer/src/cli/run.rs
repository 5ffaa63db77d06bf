//! `hangproof run`: becomes the user's command, so that its status, signals and terminal are the command's own.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, ExitCode};

use anyhow::Context;
use clap::{Arg, ArgMatches, Command, value_parser};
use hangproof_analyzer::printable;

use super::{flag, jvm_flags, options};

/// Every JVM reads this variable, whichever launcher starts it.
const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";

const ARCHIVING_FLAGS: [&str; 3] = ["-Xshare:dump", "-XX:ArchiveClassesAtExit", "-XX:AOTMode=create"];
const ARCHIVING_SWITCHES: [&str; 2] = ["AutoCreateSharedArchive", "RecordDynamicDumpInfo"];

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
    if let Some(archiving) = archiving_flag(program, words.clone()) {
        let line = format!("hangproof: the program runs unwatched, since the JVM takes no agent beside {archiving}");
        // The program is to run even if this cannot be said.
        let _ = writeln!(io::stderr(), "{}", printable(&line));
    } else if program.ends_with("java") {
        command.arg(flag);
    } else {
        command.env(TOOL_OPTIONS, tool_options_with(&flag));
    }
    Err(command.args(words).exec()).with_context(|| format!("cannot run {}", program.display()))
}

/// The flag, if there is one, that makes the JVM write a class-data archive. It then refuses to start with an agent.
fn archiving_flag<'a>(program: &Path, arguments: impl Iterator<Item = &'a OsString>) -> Option<String> {
    let variables: Vec<_> = jvm_flags::VARIABLES.iter().filter_map(|name| env::var(name).ok()).collect();
    let arguments = arguments.filter(|_| program.ends_with("java")).map(|it| it.to_string_lossy().into_owned());
    let flags = jvm_flags::all(&variables, &arguments.collect::<Vec<_>>(), &|name| name.into());
    let switch = ARCHIVING_SWITCHES.iter().find(|name| jvm_flags::is_on(&flags, name));
    let flag = ARCHIVING_FLAGS.iter().find(|start| flags.iter().any(|flag| flag.starts_with(*start)));
    switch.map(|name| format!("-XX:+{name}")).or(flag.map(ToString::to_string))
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
