//! `hangproof analyze`: judges a saved trace.

use std::path::PathBuf;
use std::process::{self, ExitCode};

use anyhow::Context;
use clap::{Arg, ArgMatches, Command, value_parser};

use super::{options, publish};

const EXAMPLES: &str = "\
The exit status is 77 if the verdict is one of --hang, and 0 if it is not.

Examples:
  hangproof run --save evidence -- java -jar app.jar
  hangproof analyze evidence/4242-1/trace.hpt
  hangproof analyze --redact --save to-share evidence/4242-1/trace.hpt";

pub fn command() -> Command {
    let trace = Arg::new("trace")
        .value_name("TRACE")
        .help("A trace.hpt that --save wrote")
        .required(true)
        .value_parser(value_parser!(PathBuf));
    Command::new("analyze")
        .about("Judge a saved trace again, without a JVM")
        .args(
            options::arguments()
                .filter(|option| matches!(option.get_id().as_str(), "app" | "report" | "hang" | "save" | "redact")),
        )
        .arg(trace)
        .after_help(EXAMPLES)
}

pub fn execute(arguments: &ArgMatches) -> anyhow::Result<ExitCode> {
    let options = options::read(arguments)?;
    let trace = arguments.get_one::<PathBuf>("trace").context("a trace is needed")?;
    let findings = hangproof_analyzer::analyze(trace, &options).with_context(|| trace.display().to_string())?;
    findings.iter().try_for_each(|(_, report)| publish::finding(report, &options, process::id()))?;
    Ok(publish::status(&findings.iter().map(|&(verdict, _)| verdict).collect::<Vec<_>>(), &options))
}
