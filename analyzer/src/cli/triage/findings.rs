//! The findings of one run, read from its report while it grows.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use hangproof_trace::Verdict;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub verdict: Verdict,
    /// The whole line of the report.
    pub json: Value,
}

impl Finding {
    /// Tells apart even loops that share a line, or have none.
    pub fn loop_key(&self) -> String {
        self.place_of_wait().map_or_else(|| self.json["loop"].to_string(), str::to_owned)
    }

    fn place_of_wait(&self) -> Option<&str> {
        self.json["waits"][0]["at"].as_str()
    }

    /// As a stack frame, which IDEs link.
    pub fn place(&self) -> Option<String> {
        if let Some(place) = self.place_of_wait() {
            return Some(place.to_owned());
        }
        let place = &self.json["loop"];
        let line = place["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
        let file = place["file"].as_str().unwrap_or("Unknown Source");
        Some(format!("{}.{}({file}{line})", place["class"].as_str()?, place["method"].as_str()?))
    }

    /// Each line's label and text.
    pub fn explanation(&self) -> impl Iterator<Item = (&str, &str)> {
        let lines = self.json["explanation"].as_array().into_iter().flatten();
        lines.filter_map(|line| line["label"].as_str().zip(line["text"].as_str()))
    }

    fn replaces(&self, earlier: &Finding) -> bool {
        let mut threads = self.json["threads"].as_array().into_iter().flatten();
        self.json["pid"] == earlier.json["pid"] && threads.any(|thread| thread["id"] == earlier.json["thread"]["id"])
    }
}

pub struct Findings<'a> {
    report: BufReader<File>,
    unfinished_line: Vec<u8>,
    hang: &'a [Verdict],
    /// The last of each thread, oldest first.
    standing: Vec<Finding>,
    last_hang: Option<Finding>,
}

impl<'a> Findings<'a> {
    pub fn create(report: &Path, hang: &'a [Verdict]) -> io::Result<Findings<'a>> {
        let report = BufReader::new(File::create_new(report)?);
        Ok(Findings { report, unfinished_line: Vec::new(), hang, standing: Vec::new(), last_hang: None })
    }

    pub fn catch_up(&mut self) -> io::Result<()> {
        while self.report.read_until(b'\n', &mut self.unfinished_line)? > 0 && self.unfinished_line.ends_with(b"\n") {
            let json: Value = serde_json::from_slice(&std::mem::take(&mut self.unfinished_line)).unwrap_or_default();
            let Ok(verdict) = Verdict::deserialize(&json["verdict"]) else { continue };
            let finding = Finding { verdict, json };
            if self.hang.contains(&verdict) {
                self.last_hang = Some(finding.clone());
            }
            self.standing.retain(|earlier| earlier.verdict == Verdict::Infinite || !finding.replaces(earlier));
            self.standing.push(finding);
        }
        Ok(())
    }

    /// Nothing that happens later can change an `infinite`.
    pub fn is_settled(&self) -> bool {
        self.standing.iter().any(|finding| finding.verdict == Verdict::Infinite)
    }

    /// The last one, unless a thread hangs: a busy thread beside it must not hide that, nor a blocked one any other.
    pub fn decisive(&self) -> Option<&Finding> {
        let weight = |verdict| {
            (
                self.hang.contains(&verdict),
                verdict == Verdict::Infinite,
                verdict == Verdict::Deadlock,
                verdict != Verdict::Blocked,
            )
        };
        self.standing.iter().max_by_key(|it| weight(it.verdict))
    }

    /// What the agent ended its JVM for. It does not repeat itself when a thread returns to a reported loop.
    pub fn last_hang(&self) -> Option<&Finding> {
        self.last_hang.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_thread_is_judged_by_its_last_finding_and_a_hang_outranks_other_threads() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report");
        let mut findings = Findings::create(&path, &[Verdict::Infinite, Verdict::Stuck]).unwrap();
        let mut report = File::options().append(true).open(path).unwrap();
        let mut add = |thread: u32, verdict: &str| {
            let opening = format!(r#"{{"verdict":"{verdict}","thread":{{"id":{thread}}},"#);
            for piece in [opening, format!("\"threads\":[{{\"id\":{thread}}}]}}\n")] {
                report.write_all(piece.as_bytes()).unwrap();
                findings.catch_up().unwrap();
            }
            (findings.decisive().unwrap().verdict.name(), findings.is_settled())
        };
        assert_eq!(add(1, "unknown"), ("unknown", false));
        assert_eq!(add(1, "stuck"), ("stuck", false));
        assert_eq!(add(2, "unknown"), ("stuck", false));
        assert_eq!(add(1, "finite"), ("finite", false));
        assert_eq!(add(3, "blocked"), ("finite", false));
        assert_eq!(add(3, "deadlock"), ("deadlock", false));
        assert_eq!(add(2, "infinite"), ("infinite", true));
    }
}
