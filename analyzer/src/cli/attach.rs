//! `hangproof attach`: checks a running JVM once, with this process as the analyzer.

mod listing;
mod load;
mod process;
mod target;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use hangproof_analyzer::{Host, printable, some_names};
use hangproof_trace::options::{OnHang, Options};

use super::{options, publish};
use target::Target;

/// The spin is no news to whoever attaches, so this only has to tell the steady frames from the rest.
const DEFAULT_AFTER: Duration = Duration::from_millis(300);

const EXAMPLES: &str = "\
The exit status is 77 if a verdict is one of --hang, and 0 if none is.

Examples:
  hangproof attach                      list the JVMs and their CPU use
  hangproof attach 4242
  hangproof attach --thread 'retry-*' 4242
  hangproof attach --on-hang throw --grace 0s 4242";

pub fn command() -> Command {
    let pid = Arg::new("pid").value_name("PID").help("The JVM; without it, JVMs are listed");
    let thread = Arg::new("thread")
        .long("thread")
        .value_name("NAME")
        .action(ArgAction::Append)
        .help("Check the threads of this name, spinning or not; * matches anything");
    Command::new("attach")
        .about("Check a running JVM once, however it was started")
        .args(
            options::arguments()
                .filter(|option| !matches!(option.get_id().as_str(), "instrument" | "analyzer" | "show")),
        )
        .mut_arg("after", |after| after.help("For how long to watch the threads before checking [default: 300ms]"))
        .mut_arg("blocked-after", |it| it.help("For how long a thread must stay in one wait [default: as --after]"))
        .args([thread, pid.value_parser(value_parser!(u32).range(1..=i64::from(i32::MAX)))])
        .after_help(EXAMPLES)
}

pub fn execute(arguments: &ArgMatches) -> anyhow::Result<ExitCode> {
    let mut options = options::read(arguments)?;
    if options.after_iterations.is_some() {
        bail!("attach takes a time for --after, such as 1s: only a JVM started with the agent counts iterations");
    }
    if !arguments.contains_id("after") {
        options.after = DEFAULT_AFTER;
    }
    let Some(&id) = arguments.get_one::<u32>("pid") else {
        return print(&listing::table()).map(|()| ExitCode::SUCCESS);
    };
    let threads = arguments.get_many::<String>("thread").unwrap_or_default().cloned().collect();

    let target = Target::open(id)?;
    let pid = target.process.pid;
    let (end, reply) = load::load_agent(&target)?;
    let (mut verdicts, host) = (Vec::new(), Host { pid, is_trusted: target.is_at_home() });
    let (result, idle_threads) = hangproof_analyzer::attach(end, host, &options, threads, |verdict, report| {
        verdicts.push(verdict);
        publish::finding(&report, &options, pid)
    })?;
    // The reply says nothing new, and a JVM that is exiting sends none.
    drop(target.reply(reply));
    for thread in &result.acted_on {
        print(&action(&options, pid, thread))?;
    }
    if let Some(failure) = result.failure {
        bail!("JVM {pid}: {}", printable(&failure));
    }
    if !result.unchecked.is_empty() {
        let names: Vec<&str> = result.unchecked.iter().map(String::as_str).collect();
        let threads = if options.redact { format!("{} threads", names.len()) } else { some_names(&names) };
        print(&format!("hangproof: busy too, but there was no time to check {threads}: name one with --thread\n"))?;
    }
    if verdicts.is_empty() {
        print(&format!("hangproof: no thread of JVM {pid} is spinning or blocked\n{idle_threads}"))?;
    }
    Ok(publish::status(&verdicts, &options))
}

fn action(options: &Options, pid: u32, thread: &str) -> String {
    let thread = if options.redact { "a thread".to_owned() } else { format!("\"{}\"", printable(thread)) };
    match options.on_hang {
        OnHang::Exit => format!("hangproof: JVM {pid} exits because of {thread}\n"),
        _ => format!("hangproof: an Error was thrown in {thread}\n"),
    }
}

fn print(text: &str) -> anyhow::Result<()> {
    io::stdout().write_all(text.as_bytes()).context("cannot write to standard output")
}
