//! `hangproof scan`: judges the loops in compiled code.

use std::fs::File;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use hangproof_scan::report::{Sources, sarif, text};
use hangproof_scan::{self as scan, Settings};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A longer limit is as good as none, and could overflow the clock.
const LONGEST_LIMIT: Duration = Duration::from_secs(24 * 60 * 60);

const EXAMPLES: &str = "\
Examples:
  hangproof scan --sources src/main/java target/classes
  hangproof scan --report loops.jsonl --sarif hangs.sarif app.jar lib/";

pub fn command() -> Command {
    let path =
        |name: &'static str, value: &'static str| Arg::new(name).value_name(value).value_parser(value_parser!(PathBuf));
    let time_limit =
        Arg::new("time-limit").value_name("TIME").default_value("10s").value_parser(humantime::parse_duration);
    let threads = Arg::new("threads").value_name("N").value_parser(value_parser!(NonZero<usize>));
    Command::new("scan")
        .about("Judge every loop in jars or class folders, without running them")
        .args([
            path("paths", "PATH").required(true).num_args(1..).help("Jars, class files, or folders that hold them"),
            path("report", "FILE").long("report").help("Write one line of JSON for every loop"),
            path("sarif", "FILE").long("sarif").help("Write the loops that are shown as SARIF 2.1.0"),
            path("sources", "DIR")
                .long("sources")
                .action(ArgAction::Append)
                .help("Quote the sources whose packages start here"),
            Arg::new("all")
                .long("all")
                .action(ArgAction::SetTrue)
                .help("Show service loops and hangs on circular structures too"),
            time_limit.long("time-limit").help("The longest that one loop may take"),
            threads.long("threads").help("How many classes to judge at once [default: one for each processor]"),
        ])
        .after_help(EXAMPLES)
}

pub fn execute(arguments: &ArgMatches) -> anyhow::Result<ExitCode> {
    let paths = |name| arguments.get_many::<PathBuf>(name).into_iter().flatten().cloned().collect::<Vec<_>>();
    let sources = Sources(paths("sources"));
    for folder in &sources.0 {
        ensure!(folder.is_dir(), "--sources: {} is not a folder", folder.display());
    }
    let settings = Settings {
        threads: arguments
            .get_one("threads")
            .copied()
            .or(thread::available_parallelism().ok())
            .unwrap_or(NonZero::<usize>::MIN),
        time_limit: LONGEST_LIMIT.min(*arguments.get_one("time-limit").context("a time limit is needed")?),
    };
    let (report, sarif) = (Output::open(arguments, "report")?, Output::open(arguments, "sarif")?);

    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} classes, {eta} left")?;
    let progress = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let scan = scan::scan(&paths("paths"), &settings, &progress)?;
    drop(progress);

    for skipped in &scan.skipped {
        writeln!(io::stderr(), "{}", text::skipped(skipped))?;
    }
    ensure!(scan.classes > 0, "no class was found to scan");
    let shows_all = arguments.get_flag("all");
    if let Some(output) = report {
        output.write(&scan.findings.iter().map(|finding| finding.json() + "\n").collect::<String>())?;
    }
    if let Some(output) = sarif {
        output.write(&sarif::report(&scan, &sources, shows_all))?;
    }
    match io::stdout().write_all(text::report(&scan, &sources, shows_all).as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot print the findings"),
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// Opened before the scan, so that a mistake shows at once, and emptied only after it.
struct Output<'a> {
    path: &'a PathBuf,
    file: File,
}

impl<'a> Output<'a> {
    fn open(arguments: &'a ArgMatches, name: &str) -> anyhow::Result<Option<Output<'a>>> {
        let Some(path) = arguments.get_one::<PathBuf>(name) else { return Ok(None) };
        let file = File::options().append(true).create(true).open(path);
        Ok(Some(Output { path, file: file.with_context(|| format!("cannot write {}", path.display()))? }))
    }

    fn write(mut self, text: &str) -> anyhow::Result<()> {
        let emptied = if self.file.metadata()?.is_file() { self.file.set_len(0) } else { Ok(()) };
        emptied
            .and_then(|()| self.file.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}
