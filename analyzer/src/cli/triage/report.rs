//! The result as JSON.

use std::os::unix::ffi::OsStrExt;

use serde_json::{Map, Value, json};

use super::groups::{Group, Kind, Run};
use super::runner::End;
use super::text;

const FORMAT: u32 = 1;

pub fn render(groups: &[Group]) -> String {
    let counts: Map<_, _> = Kind::ALL.iter().map(|kind| (kind.name().to_owned(), kind.count(groups).into())).collect();
    let json = json!({"format": FORMAT, "counts": counts, "groups": groups.iter().map(group).collect::<Vec<_>>()});
    // JSON lets these stand as they are, but a terminal that shows the file would obey them.
    let escape = |letter: char| match text::is_printable(letter) || letter == '\n' {
        true => letter.to_string(),
        false => letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
    };
    format!("{json:#}\n").chars().map(escape).collect()
}

fn group(group: &Group) -> Value {
    let finding = group.example().finding();
    json!({
        "result": group.kind.name(),
        "count": group.runs.len(),
        "verdict": finding.map(|finding| finding.verdict),
        "loop": finding.map(|finding| &finding.json["loop"]),
        "inputs": group.runs.iter().map(input).collect::<Vec<_>>(),
        "finding": finding.map(|finding| &finding.json),
    })
}

fn input(run: &Run) -> Value {
    let path = &run.input.path;
    let mut json = json!({"path": path.to_string_lossy(), "bytes": run.input.bytes, "millis": run.outcome.millis});
    if path.to_str().is_none() {
        json["path_bytes"] = path.as_os_str().as_bytes().into();
    }
    let (end, number) = match run.outcome.end {
        End::Settled => ("verdict", None),
        End::Timeout => ("timeout", None),
        End::Status(status) => ("status", Some(status)),
        End::Signal(signal) => ("signal", Some(signal)),
        End::Unreadable => ("unreadable", None),
    };
    json["end"] = end.into();
    if let Some(number) = number {
        json[end] = number.into();
    }
    if let Some(message) = run.message() {
        json["message"] = message.into();
    }
    json
}
