//! The command line. Each command has a module that declares its arguments and executes it.

mod agent_file;
mod analyze;
mod attach;
mod completions;
mod flag;
mod ide;
mod interrupt;
mod jvm_flags;
mod keep;
mod options;
mod publish;
mod run;
mod scan;
mod serve;
mod triage;

use std::process::ExitCode;

use anyhow::{anyhow, bail};
use clap::Command;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use hangproof_trace::channel::KEEP_COMMAND;

const EXAMPLES: &str = "\
Examples:
  hangproof run -- java -jar app.jar
  hangproof attach 4242
  hangproof run --on-hang throw -- mvn test
  java \"$(hangproof flag --report hangs.jsonl)\" -jar app.jar
  hangproof ide on
  hangproof analyze evidence/4242-1/trace.hpt

A usage or set-up error exits with status 2.";

pub fn main() -> anyhow::Result<ExitCode> {
    let matches = match command().try_get_matches() {
        Ok(matches) => matches,
        Err(error) => return Err(usage_error(error)),
    };
    if matches!(matches.subcommand_name(), Some("scan" | "analyze" | "attach")) {
        interrupt::end_on_interrupt();
    }
    match matches.subcommand() {
        Some(("run", arguments)) => run::execute(arguments),
        Some(("attach", arguments)) => attach::execute(arguments),
        Some(("flag", arguments)) => flag::execute(arguments),
        Some(("analyze", arguments)) => analyze::execute(arguments),
        Some(("triage", arguments)) => triage::execute(arguments),
        Some((triage::runner::NAME, _)) => triage::runner::execute(),
        Some(("scan", arguments)) => scan::execute(arguments),
        Some(("ide", arguments)) => ide::execute(arguments),
        Some(("completions", arguments)) => completions::execute(arguments),
        Some(("serve", arguments)) => serve::execute(arguments),
        Some((KEEP_COMMAND, arguments)) => keep::execute(arguments),
        _ => bail!("a command is needed; see 'hangproof --help'"),
    }
}

fn command() -> Command {
    Command::new("hangproof")
        .about("Proves that a spinning Java loop never ends")
        .version(env!("CARGO_PKG_VERSION"))
        .after_help(EXAMPLES)
        .arg_required_else_help(true)
        .args_override_self(true)
        .subcommands([run::command(), attach::command(), flag::command(), analyze::command(), serve::command()])
        .subcommands([scan::command(), triage::command(), triage::runner::command()])
        .subcommands([ide::command(), completions::command(), keep::command()])
}

/// Shortens clap's message to one line. A request for help or the version ends the process here.
fn usage_error(error: clap::Error) -> anyhow::Error {
    use ErrorKind::{DisplayHelp, DisplayHelpOnMissingArgumentOrSubcommand, DisplayVersion};
    if matches!(error.kind(), DisplayHelp | DisplayHelpOnMissingArgumentOrSubcommand | DisplayVersion) {
        error.exit();
    }
    let rendered = error.to_string();
    let paragraph: Vec<_> = rendered.lines().take_while(|line| !line.is_empty()).map(str::trim).collect();
    let paragraph = paragraph.join(" ");
    let problem = paragraph.trim_start_matches("error: ");
    let nearest = match error.get(ContextKind::SuggestedArg).or(error.get(ContextKind::SuggestedSubcommand)) {
        Some(ContextValue::String(name)) => Some(name),
        Some(ContextValue::Strings(names)) => names.last(),
        _ => None,
    };
    match nearest {
        Some(name) => anyhow!("{problem}; did you mean '{name}'?"),
        None => anyhow!("{problem}; see 'hangproof --help'"),
    }
}
