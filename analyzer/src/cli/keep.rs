//! `hangproof keep`: the parent of a JVM's analyzers. Only the agent starts it.

use std::ffi::OsString;
use std::fs;
use std::process::{self, ExitCode};

use clap::{Arg, ArgMatches, Command, value_parser};
use hangproof_trace::channel;

pub fn command() -> Command {
    let argument = |name, help| Arg::new(name).required(true).value_parser(value_parser!(OsString)).help(help);
    Command::new(channel::KEEP_COMMAND)
        .hide(true)
        .arg(argument("analyzer", "The analyzer's executable"))
        .arg(argument("options", "The agent's option string"))
}

pub fn execute(arguments: &ArgMatches) -> anyhow::Result<ExitCode> {
    let argument = |name| arguments.get_one::<OsString>(name).cloned().unwrap_or_default();
    // When memory runs out, the kernel is to kill the analyzer and not the JVM. A sandbox may not allow the wish.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
    channel::keep(|| {
        let mut analyzer = process::Command::new(argument("analyzer"));
        analyzer.arg("serve").arg(argument("options"));
        analyzer
    })?;
    Ok(ExitCode::SUCCESS)
}
