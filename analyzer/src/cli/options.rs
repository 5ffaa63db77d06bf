//! The agent's options as `--flags`, checked before any JVM starts.

use std::io;
use std::path::{self, Path};

use anyhow::{Context, ensure};
use clap::{Arg, ArgMatches, ValueHint};
use hangproof_trace::options::{OptionSpec, Options, SPECS};
use rustix::fs::{Access, access};

pub fn arguments() -> impl Iterator<Item = Arg> {
    SPECS.iter().map(argument)
}

fn argument(spec: &OptionSpec) -> Arg {
    if spec.is_flag() {
        let flag = Arg::new(spec.name).long(spec.name).value_name(spec.value_name).help(spec.help);
        return flag.num_args(0..=1).require_equals(true).default_missing_value("true");
    }
    let help = match spec.default {
        Some(default) => format!("{} [default: {default}]", spec.help),
        None => spec.help.to_owned(),
    };
    let hint = match spec.value_name {
        "FILE" => ValueHint::FilePath,
        "DIR" => ValueHint::DirPath,
        _ => ValueHint::Other,
    };
    Arg::new(spec.name).long(spec.name).value_name(spec.value_name).value_hint(hint).help(help)
}

/// Paths come out absolute, since the JVM may start in another folder.
pub fn read(arguments: &ArgMatches) -> anyhow::Result<Options> {
    let mut options = Options::default();
    for spec in SPECS {
        // The lookup fails for an option that this command does not take.
        if let Ok(Some(value)) = arguments.try_get_one::<String>(spec.name) {
            spec.refuse_commas(value)?;
            options.set(spec.name, value)?;
        }
    }
    for path in [&mut options.report, &mut options.save, &mut options.analyzer].into_iter().flatten() {
        *path = path::absolute(&*path).context("cannot find the current folder")?;
        ensure!(path.to_str().is_some(), "the path {} is not UTF-8", path.display());
    }
    if let Some(report) = &options.report {
        check_report(report).with_context(|| format!("cannot write the report file {}", report.display()))?;
    }
    if let Some(save) = &options.save {
        check_save(save).with_context(|| format!("cannot write to the save folder {}", save.display()))?;
    }
    Ok(options)
}

/// Creates nothing: the name may depend on the JVM's process id.
fn check_report(report: &Path) -> io::Result<()> {
    if report.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    match report.parent() {
        Some(folder) if !report.exists() => check_folder(folder),
        _ => Ok(access(report, Access::WRITE_OK)?),
    }
}

/// The agent creates the folders that are missing.
fn check_save(save: &Path) -> io::Result<()> {
    check_folder(save.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(save))
}

fn check_folder(folder: &Path) -> io::Result<()> {
    if !folder.metadata()?.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    Ok(access(folder, Access::WRITE_OK | Access::EXEC_OK)?)
}
