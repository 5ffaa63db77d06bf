//! The findings of a command that is its own analyzer.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Context;
use hangproof_trace::event::Report;
use hangproof_trace::options::Options;
use hangproof_trace::{HANG_STATUS, Verdict};

/// Findings hold values from the heap.
const PRIVATE: u32 = 0o600;

/// The text comes first, so that a full disk does not lose the finding.
pub fn finding(report: &Report, options: &Options, pid: u32) -> anyhow::Result<()> {
    let printed = io::stdout().write_all(report.text.as_bytes());
    if let Some(path) = options.report_for(pid) {
        append_line(&path, &report.json).with_context(|| format!("cannot write the report file {}", path.display()))?;
    }
    printed.context("cannot print the finding")
}

pub fn status(verdicts: &[Verdict], options: &Options) -> ExitCode {
    if verdicts.iter().any(|it| options.hang.contains(it)) { ExitCode::from(HANG_STATUS) } else { ExitCode::SUCCESS }
}

/// One write, so that the line stays whole beside those of other processes.
fn append_line(path: &Path, line: &str) -> io::Result<()> {
    File::options().append(true).create(true).mode(PRIVATE).open(path)?.write_all(format!("{line}\n").as_bytes())
}
