//! One line of a report file, read as a user's script would read it.

use std::path::Path;
use std::{fmt, fs};

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Finding {
    pub json: Value,
}

impl Finding {
    /// The complete lines of a report, which may not exist yet or be in the middle of a write.
    pub fn read_all(report: &Path) -> Vec<Finding> {
        let bytes = fs::read(report).unwrap_or_default();
        let lines = bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
        let parse = |line| {
            serde_json::from_slice(line).unwrap_or_else(|error| panic!("{error}: {}", String::from_utf8_lossy(line)))
        };
        lines.map(|line| Finding { json: parse(line) }).collect()
    }

    pub fn verdict(&self) -> &str {
        text(&self.json["verdict"])
    }

    pub fn is_proof(&self) -> bool {
        !matches!(self.verdict(), "unknown" | "likely-infinite" | "likely-finite" | "blocked")
    }

    /// Whether its check ran out of time, as any may on a noisy machine.
    pub fn is_cut_short(&self) -> bool {
        let limits = [
            "a working thread may be held",
            "a first search may take only",
            "on this busy machine",
            "had no more time",
        ];
        limits.iter().any(|limit| text(&self.json["reason"]).contains(limit))
    }

    /// The loop, as `pkg.Class.method`.
    pub fn place(&self) -> String {
        format!("{}.{}", text(&self.json["loop"]["class"]), text(&self.json["loop"]["method"]))
    }

    /// The loop's method and its callers, each as `pkg.Class.method`.
    pub fn stack(&self) -> impl Iterator<Item = &str> {
        self.json["stack"].as_array().into_iter().flatten().filter_map(|frame| text(frame).split('(').next())
    }

    /// Fails unless a line with this label holds this text.
    #[track_caller]
    pub fn expect_line(&self, label: &str, part: &str) -> &Finding {
        let mut lines = self.json["explanation"].as_array().into_iter().flatten().filter(|line| line["label"] == label);
        assert!(lines.any(|line| text(&line["text"]).contains(part)), "no {label}: {part}\n{:#}", self.json);
        self
    }

    pub fn names_thread(&self, name: &str) -> bool {
        self.thread() == name || self.threads().contains(&name)
    }

    pub fn thread(&self) -> &str {
        text(&self.json["thread"]["name"])
    }

    /// The names of all the threads that are reported together.
    pub fn threads(&self) -> Vec<&str> {
        self.json["threads"].as_array().into_iter().flatten().map(|thread| text(&thread["name"])).collect()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} in {}", self.verdict(), self.place())
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("?")
}
