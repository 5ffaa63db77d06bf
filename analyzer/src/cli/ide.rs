//! `hangproof ide`: the agent in a project's run configurations.

mod eclipse;
mod intellij;
mod line;
mod project;
mod splice;
#[cfg(test)]
mod tests;
mod toggle;
mod vscode;
mod xml;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, value_parser};
use hangproof_trace::text::escaped;
use serde::Serialize;

use self::project::File;
use self::toggle::{Ide, Wish};
use super::{flag, options};
use crate::USAGE_STATUS;

const EXAMPLES: &str = "\
With neither 'on' nor 'off', it shows each configuration's state. A file that cannot be
read is named and left alone, and the exit status is then 2.

Examples:
  hangproof ide
  hangproof ide on ~/src/shop
  hangproof ide off --name Server";

const ON_EXAMPLES: &str = "\
The flag holds a path of this machine, so switch it off before you commit a shared configuration.

Examples:
  hangproof ide on
  hangproof ide on --name 'JUnit template' --on-hang throw ~/src/shop";

const OFF_EXAMPLES: &str = "\
Examples:
  hangproof ide off
  hangproof ide off --name Server ~/src/shop";

pub fn command() -> Command {
    let folder = Arg::new("folder")
        .value_name("DIR")
        .help("The project's folder [default: the current one]")
        .value_hint(ValueHint::DirPath)
        .value_parser(value_parser!(PathBuf));
    let name = Arg::new("name").long("name").value_name("NAME").action(ArgAction::Append);
    let only = Arg::new("only").long("only").value_name("IDE");
    let common = [
        name.help("Only the configurations with this name; may be repeated"),
        only.help("Only this IDE's configurations").value_parser(PossibleValuesParser::new(Ide::ALL.map(Ide::id))),
        Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print each configuration as a line of JSON"),
    ];
    let on = Command::new("on")
        .about("Add the agent, or change its options")
        .args(options::arguments().map(|option| option.help_heading("The agent's options")));
    let off = Command::new("off").about("Remove the agent");
    Command::new("ide")
        .about("Switch the agent on or off in IntelliJ, VS Code and Eclipse run configurations")
        .subcommands([on.arg(&folder).after_help(ON_EXAMPLES), off.arg(&folder).after_help(OFF_EXAMPLES)])
        .disable_help_subcommand(true)
        .args(common.map(|argument| argument.global(true)))
        .arg(folder)
        .after_help(EXAMPLES)
}

/// One configuration, as the command leaves it.
#[derive(Serialize)]
struct Row {
    ide: &'static str,
    name: String,
    file: String,
    on: bool,
    flag: Option<String>,
}

pub fn execute(outer: &ArgMatches) -> anyhow::Result<ExitCode> {
    let (wish, arguments) = match outer.subcommand() {
        Some(("on", arguments)) => (Some(Wish::on(flag::agent_flag(arguments)?)?), arguments),
        Some((_, arguments)) => (Some(Wish::Off), arguments),
        None => (None, outer),
    };
    let folder = arguments.get_one::<PathBuf>("folder").or(outer.get_one("folder"));
    let folder = folder.map_or(Path::new("."), PathBuf::as_path);
    let names: Vec<&String> = arguments.get_many("name").into_iter().flatten().collect();
    let is_chosen = |name: &str| names.is_empty() || names.iter().any(|chosen| *chosen == name);

    let is_wanted = |ide: Ide| arguments.get_one::<String>("only").is_none_or(|only| only == ide.id());
    let files =
        project::files(folder, is_wanted).with_context(|| format!("cannot read the project {}", folder.display()))?;

    let mut status = ExitCode::SUCCESS;
    let mut unless_failed = |file: &File, result: anyhow::Result<Vec<Row>>| {
        result.unwrap_or_else(|error| {
            warn(&format!("{} is left alone: {error:#}", file.path.display()));
            status = ExitCode::from(USAGE_STATUS);
            Vec::new()
        })
    };
    // A wrong name must be refused before anything is written.
    let found: Vec<_> = files.iter().map(|file| unless_failed(file, read_rows(file, folder))).collect();
    check_names(&names, &found, folder)?;

    let mut rows = Vec::new();
    for (file, mut found) in files.iter().zip(found) {
        if let Some(wish) = wish.as_ref().filter(|_| !found.is_empty()) {
            let written = file.update(|text| toggle::apply(file.ide, text, &file.stem(), wish, is_chosen));
            found = unless_failed(file, written.and_then(|()| read_rows(file, folder)));
        }
        rows.extend(found.into_iter().filter(|row| is_chosen(&row.name)));
    }
    let is_json = arguments.get_flag("json");
    if rows.is_empty() && status == ExitCode::SUCCESS {
        let message = format!("{} has no Java run configuration; save one in the IDE first", folder.display());
        match wish {
            Some(Wish::On(_)) => bail!(message),
            _ => warn(&message),
        }
    }
    match print(&rows, is_json) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot print the states"),
        _ => Ok(status),
    }
}

fn read_rows(file: &File, folder: &Path) -> anyhow::Result<Vec<Row>> {
    let configurations = file.ide.configurations(&file.read()?, &file.stem())?;
    let path = file.path.strip_prefix(folder).unwrap_or(&file.path);
    let rows = configurations.into_iter().map(|configuration| {
        // Of two flags, the first is the one that `on` keeps.
        let flag = configuration.agents.into_iter().next().map(|agent| agent.flag);
        Row { ide: file.ide.id(), name: configuration.name, file: path.display().to_string(), on: flag.is_some(), flag }
    });
    Ok(rows.collect())
}

fn check_names(names: &[&String], found: &[Vec<Row>], folder: &Path) -> anyhow::Result<()> {
    let mut known: Vec<_> = found.iter().flatten().map(|row| row.name.as_str()).collect();
    known.sort_unstable();
    known.dedup();
    let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) else { return Ok(()) };
    let choice = if known.is_empty() { "none".to_owned() } else { format!("'{}'", known.join("', '")) };
    bail!("no Java run configuration is called '{unknown}'; {} has {choice}", folder.display())
}

fn warn(message: &str) {
    // With standard error closed, the status is all that can be said.
    let _ = writeln!(io::stderr(), "hangproof: {}", escaped(message));
}

fn print(rows: &[Row], is_json: bool) -> io::Result<()> {
    let mut output = io::stdout().lock();
    let width = rows.iter().map(|row| escaped(&row.name).chars().count()).max().unwrap_or(0).min(60);
    for row in rows {
        if is_json {
            writeln!(output, "{}", serde_json::to_string(row)?)?;
            continue;
        }
        let state = if row.on { "on" } else { "off" };
        let options = row.flag.as_ref().and_then(|flag| flag.split_once('='));
        let options = options.map(|(_, options)| format!("  ({options})")).unwrap_or_default();
        let [name, file, options] = [&row.name, &row.file, &options].map(|text| escaped(text));
        writeln!(output, "{state:3}  {:8}  {name:width$}  {file}{options}", row.ide)?;
    }
    Ok(())
}
