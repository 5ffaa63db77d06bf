//! `hangproof triage`: runs a program on many inputs, and sorts them by verdict and loop.

mod clues;
mod findings;
mod groups;
mod inputs;
mod report;
pub mod runner;
mod table;
mod text;

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::{self, ExitCode};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, bail};
use clap::{Arg, ArgMatches, Command, value_parser};
use groups::{Kind, Run};
use hangproof_analyzer::redact;
use hangproof_trace::HANG_STATUS;
use hangproof_trace::options::SPECS;
use indicatif::{ProgressBar, ProgressStyle};
use inputs::Input;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use runner::Job;

use super::{flag, options};

/// Triage gives each JVM its own values for these.
const RESERVED_OPTIONS: [&str; 2] = ["report", "on-hang"];

const EXAMPLES: &str = "\
@@ stands for the input's path. Without it, the input goes to standard input.
The exit status is 77 if any verdict is one of --hang, and 0 if none is.

Examples:
  hangproof triage timeouts/ -- java -jar parser.jar @@
  hangproof triage --after 500ms --timeout 1m --report triage.json timeout-* -- java -cp classes Main";

pub fn command() -> Command {
    let jobs = Arg::new("jobs")
        .long("jobs")
        .value_name("COUNT")
        .help("How many inputs run at a time [default: the number of processors]")
        .value_parser(value_parser!(NonZero<usize>));
    let timeout = Arg::new("timeout")
        .long("timeout")
        .value_name("TIME")
        .help("How long one input may run")
        .default_value("30s")
        .value_parser(parse_timeout);
    let report = Arg::new("report").long("report").value_name("FILE").help("Write the result to this file as JSON");
    let inputs = Arg::new("inputs")
        .value_name("INPUTS")
        .help("Files, and folders to search for files")
        .required(true)
        .num_args(1..)
        .value_parser(value_parser!(PathBuf));
    let words = Arg::new("command")
        .value_name("COMMAND")
        .help("The program to run on each input, and its arguments")
        .required(true)
        .num_args(1..)
        .last(true)
        .value_parser(value_parser!(OsString));
    Command::new("triage")
        .about("Run a command on many inputs, and sort them by verdict and loop")
        .args([jobs, timeout, report])
        .args(options::arguments().filter(|option| !RESERVED_OPTIONS.contains(&option.get_id().as_str())))
        .args([inputs, words])
        .after_help(EXAMPLES)
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(text).ok().filter(|time| !time.is_zero()).ok_or("give a time such as 500ms, 30s or 1m")
}

pub fn execute(arguments: &ArgMatches) -> anyhow::Result<ExitCode> {
    let options = options::read(arguments)?;
    // Every run would fail without the agent.
    flag::agent_flag(arguments)?;
    let inputs = inputs::find(arguments.get_many::<PathBuf>("inputs").into_iter().flatten())?;
    let passed_on = SPECS.iter().filter(|spec| !RESERVED_OPTIONS.contains(&spec.name));
    let job = Job {
        options: passed_on
            .filter_map(|spec| Some(format!("--{}={}", spec.name, arguments.get_one::<String>(spec.name)?)))
            .collect(),
        words: arguments.get_many("command").into_iter().flatten().cloned().collect(),
        hang: options.hang.clone(),
        timeout: *arguments.get_one("timeout").context("a time limit is needed")?,
    };
    let jobs = arguments.get_one("jobs").copied().or(thread::available_parallelism().ok()).map_or(1, NonZero::get);

    let mut runs = run_all(&job, &inputs, jobs)?;
    if let Some(reason) = start_failure(&runs) {
        bail!("the command cannot start: {}", text::plain(reason));
    }
    if options.redact {
        redact::begin();
        runs.iter_mut().for_each(|run| run.outcome.clues.redact());
    }
    let groups = groups::sort(runs);
    // A closed standard output must not cost the report, nor a full disk the table.
    let printed = io::stdout().write_all(table::render(&groups).as_bytes());
    if let Some(path) = options.report_for(process::id()) {
        fs::write(&path, report::render(&groups))
            .with_context(|| format!("cannot write the report file {}", path.display()))?;
    }
    if printed.as_ref().is_err_and(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        printed.context("cannot print the table")?;
    }
    let has_hang = groups.iter().any(|group| group.kind == Kind::Hang);
    Ok(if has_hang { ExitCode::from(HANG_STATUS) } else { ExitCode::SUCCESS })
}

fn run_all<'a>(job: &Job, inputs: &'a [Input], jobs: usize) -> anyhow::Result<Vec<Run<'a>>> {
    // It draws nothing unless standard error is a terminal.
    let bar = ProgressBar::new(inputs.len() as u64)
        .with_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} inputs, {msg} hung, {elapsed}")?)
        .with_message("0");
    bar.enable_steady_tick(Duration::from_millis(500));
    let hung = AtomicUsize::new(0);
    let run = |input: &'a Input| {
        let run = Run::new(input, job.run(&input.path)?, &job.hang);
        if run.kind == Kind::Hang {
            bar.set_message((hung.fetch_add(1, Ordering::Relaxed) + 1).to_string());
        }
        bar.inc(1);
        Ok(run)
    };
    let pool = ThreadPoolBuilder::new().num_threads(jobs.min(inputs.len())).build().context("cannot start a thread")?;
    // A run may take seconds, so the workers share the inputs one by one.
    let runs = pool.install(|| inputs.par_iter().with_max_len(1).map(run).collect());
    bar.finish_and_clear();
    runs
}

/// A launcher's complaint is about the command only if every input gets it.
fn start_failure<'a>(runs: &'a [Run]) -> Option<&'a str> {
    let complaint = |run: &'a Run| run.outcome.clues.start_failure.as_deref().filter(|_| run.kind == Kind::Crash);
    complaint(runs.first()?).filter(|&first| runs.iter().all(|run| complaint(run) == Some(first)))
}
