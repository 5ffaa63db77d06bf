//! What the agent writes: warnings, its log, and the analyzer's reports.

use std::fmt::Display;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, OpenOptionsExt};
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{panic, process, thread};

use crossbeam_channel::{Sender, bounded};
use hangproof_trace::event::Report;
use hangproof_trace::options::Options;
use hangproof_trace::text::escaped;

use crate::jvm::os;

const TIME_TO_WRITE: Duration = Duration::from_millis(500);
const MOST_UNWRITTEN: usize = 64;
/// Findings hold values from the heap, so what is created for them is for the JVM's user alone.
const PRIVATE_FILE: u32 = 0o600;
const PRIVATE_FOLDER: u32 = 0o700;

static HAS_STDERR: AtomicBool = AtomicBool::new(true);
static IS_REPORT_FAILING: AtomicBool = AtomicBool::new(false);
/// Whether the disk filled up in the middle of the report's last line.
static IS_LINE_OPEN: AtomicBool = AtomicBool::new(false);

/// The log holds no thread's name and no value of the program, so it needs no care under `redact`.
pub fn start_log() {
    if has_stderr() {
        // This fails if the log has been started before.
        let _ = env_logger::Builder::from_env(env_logger::Env::new().filter_or("HANGPROOF_LOG", "off")).try_init();
    }
}

/// Writes one line to standard error, whatever characters the message holds.
pub fn warn(message: impl Display) {
    write_to_stderr(&format!("hangproof: {}\n", escaped(&message.to_string())));
}

/// A panic's message may quote anything, so only its place is told.
pub fn redact_panics() {
    panic::set_hook(Box::new(|panic| {
        warn(format_args!("internal error: at {}", panic.location().map_or_else(String::new, ToString::to_string)));
    }));
}

pub fn publish(report: &Report, options: &Options) {
    if let Some(path) = options.report_for(process::id()).filter(|_| !report.json.is_empty()) {
        let outcome = append_line(&path, &report.json);
        let was_failing = IS_REPORT_FAILING.swap(outcome.is_err(), Ordering::Relaxed);
        if let (Err(error), false) = (outcome, was_failing) {
            warn(cannot_write_report(&path, &error));
        }
    }
    write_to_stderr(&report.text);
}

/// One write in append mode keeps the lines of several JVMs apart.
fn append_line(path: &Path, text: &str) -> io::Result<()> {
    let line = format!("{}{text}\n", if IS_LINE_OPEN.load(Ordering::Relaxed) { "\n" } else { "" });
    let mut file = open_for_appending(path)?;
    let written = file.write(line.as_bytes())?;
    let outcome = file.write_all(&line.as_bytes()[written..]);
    IS_LINE_OPEN.store(outcome.is_err(), Ordering::Relaxed);
    outcome
}

/// Finds out now, without leaving an empty report behind, whether a finding could be written later.
pub fn check_destinations(options: &Options) -> Result<(), String> {
    if let Some(path) = options.report_for(process::id()) {
        let outcome = match fs::metadata(&path) {
            // Opening and closing a pipe would end its reader's input.
            Ok(metadata) if metadata.file_type().is_fifo() => Ok(()),
            Ok(_) => open_for_appending(&path).map(drop),
            Err(error) if error.kind() == io::ErrorKind::NotFound && !path.to_string_lossy().ends_with('/') => {
                try_creating_in(path.parent().unwrap_or(&path))
            }
            Err(error) => Err(error),
        };
        outcome.map_err(|error| cannot_write_report(&path, &error))?;
    }
    if let Some(folder) = &options.save {
        let created = DirBuilder::new().recursive(true).mode(PRIVATE_FOLDER).create(folder);
        let outcome = created.and_then(|()| try_creating_in(folder));
        outcome.map_err(|error| format!("cannot write to the save folder {}: {error}", folder.display()))?;
    }
    Ok(())
}

fn cannot_write_report(path: &Path, error: &io::Error) -> String {
    format!("cannot write the report file {}: {error}", path.display())
}

fn open_for_appending(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).mode(PRIVATE_FILE).custom_flags(libc::O_NONBLOCK).open(path)
}

fn try_creating_in(folder: &Path) -> io::Result<()> {
    let path = folder.join(format!(".hangproof-{}", process::id()));
    match File::create_new(&path) {
        Ok(_) => fs::remove_file(&path),
        // A JVM in another container has the same process id, and has just shown that it can be done.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        Err(error) => Err(error),
    }
}

/// Must come before the program can open a file, which would take the number of a closed standard error.
pub fn look_at_stderr() {
    HAS_STDERR.store(os::is_open_for_writing(libc::STDERR_FILENO), Ordering::Relaxed);
}

pub fn has_stderr() -> bool {
    HAS_STDERR.load(Ordering::Relaxed)
}

/// Standard error may be a pipe that nobody reads, so another thread writes, and is waited for only a moment.
fn write_to_stderr(text: &str) {
    static WRITER: LazyLock<Sender<(String, Sender<()>)>> = LazyLock::new(|| {
        let (sender, texts) = bounded::<(String, Sender<()>)>(MOST_UNWRITTEN);
        // There is nowhere to say that any of this failed.
        let write = |(text, _done): (String, Sender<()>)| drop(io::stderr().write_all(text.as_bytes()));
        let _ = thread::Builder::new().name("hangproof-out".into()).spawn(move || texts.into_iter().for_each(write));
        sender
    });
    let (done, written) = bounded(0);
    if has_stderr() && !text.is_empty() && WRITER.try_send((text.to_owned(), done)).is_ok() {
        let _ = written.recv_timeout(TIME_TO_WRITE);
    }
}
