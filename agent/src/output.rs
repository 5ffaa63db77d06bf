//! What the agent writes: warnings, and the analyzer's reports.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;
use std::{panic, process};

use hangproof_trace::event::Report;
use hangproof_trace::options::Options;

/// Writes one line to standard error, whatever characters the message holds.
pub fn warn(message: impl Display) {
    let mut line = String::from("hangproof: ");
    for character in message.to_string().chars() {
        if character.is_control() {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line.push('\n');
    write_to_stderr(&line);
}

/// A panic's message may quote anything, so only its place is told.
pub fn redact_panics() {
    panic::set_hook(Box::new(|panic| {
        warn(format_args!("internal error: at {}", panic.location().map_or_else(String::new, ToString::to_string)));
    }));
}

pub fn publish(report: &Report, options: &Options) {
    // The file comes first, since standard error may be a pipe that nobody reads.
    if let Some(path) = options.report_for(process::id()) {
        // One write in append mode keeps the lines of several JVMs apart.
        let line = format!("{}\n", report.json);
        if let Err(error) = open_for_appending(&path).and_then(|mut file| file.write_all(line.as_bytes())) {
            warn(cannot_write_report(&path, &error));
        }
    }
    write_to_stderr(&report.text);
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
        let outcome = fs::create_dir_all(folder).and_then(|()| try_creating_in(folder));
        outcome.map_err(|error| format!("cannot write to the save folder {}: {error}", folder.display()))?;
    }
    Ok(())
}

fn cannot_write_report(path: &Path, error: &io::Error) -> String {
    format!("cannot write the report file {}: {error}", path.display())
}

fn open_for_appending(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).custom_flags(libc::O_NONBLOCK).open(path)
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

fn write_to_stderr(text: &str) {
    // There is nowhere else to say that this failed.
    let _ = io::stderr().write_all(text.as_bytes());
}
