//! `hangproof analyze`: judges a saved trace.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};

use anyhow::Context;
use clap::{Arg, ArgMatches, Command, value_parser};

use super::options;

const HANG_STATUS: u8 = 77;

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
                .filter(|option| matches!(option.get_id().as_str(), "report" | "hang" | "save" | "redact")),
        )
        .arg(trace)
        .after_help(EXAMPLES)
}

pub fn execute(arguments: &ArgMatches) -> anyhow::Result<ExitCode> {
    let options = options::read(arguments)?;
    let trace = arguments.get_one::<PathBuf>("trace").context("a trace is needed")?;
    let (verdict, report) =
        hangproof_analyzer::analyze(trace, &options).with_context(|| trace.display().to_string())?;
    if let Some(path) = options.report_for(process::id()) {
        append_line(&path, &report.json).with_context(|| format!("cannot write the report file {}", path.display()))?;
    }
    io::stdout().write_all(report.text.as_bytes()).context("cannot print the finding")?;
    Ok(if options.hang.contains(&verdict) { ExitCode::from(HANG_STATUS) } else { ExitCode::SUCCESS })
}

/// One write, so that the line stays whole beside those of other processes.
fn append_line(path: &Path, line: &str) -> io::Result<()> {
    File::options().append(true).create(true).open(path)?.write_all(format!("{line}\n").as_bytes())
}
