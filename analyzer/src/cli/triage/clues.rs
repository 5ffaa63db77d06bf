//! The few lines worth keeping from a program's output, which may be endless.

use std::io::{BufRead, BufReader, Read};

use hangproof_analyzer::redact;
use serde::{Deserialize, Serialize};

use super::text::without_numbers;

const LINE_LIMIT: u64 = 300;
const OWN_PREFIX: &str = "hangproof: ";
/// How the JVM and Jazzer open the report of a crash.
const CRASH_OPENINGS: [&str; 5] =
    ["Exception in thread ", "== Java Exception: ", "#  SIG", "#  Internal Error", "# There is insufficient memory"];
const START_FAILURES: [&str; 9] = [
    "hangproof: cannot run ",
    "Error: Could not find or load main class",
    "Error: LinkageError occurred while loading main class",
    "Error: Main method not found",
    "Error: Unable to access jarfile",
    "Error: Invalid or corrupt jarfile",
    "Error occurred during initialization of",
    "Unrecognized option",
    "Unrecognized VM option",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Clues {
    /// The first of the lines that best explain a crash.
    best: Option<(Weight, String)>,
    /// A launcher's word that the program never ran.
    pub start_failure: Option<String>,
    /// The agent's latest, which may say why there is no finding.
    pub warning: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Weight {
    Text,
    Complaint,
    Crash,
}

impl Clues {
    /// Reads to the end, in bounded memory.
    pub fn gather(stream: impl Read) -> Clues {
        let (mut stream, mut line, mut clues) =
            (BufReader::with_capacity(1 << 16, stream), Vec::new(), Clues::default());
        while stream.by_ref().take(LINE_LIMIT).read_until(b'\n', &mut line).is_ok_and(|count| count > 0) {
            if !line.ends_with(b"\n") && stream.skip_until(b'\n').is_ok_and(|skipped| skipped > 1) {
                line.extend(b"...");
            }
            clues.note(String::from_utf8_lossy(&line).trim_end());
            line.clear();
        }
        clues
    }

    fn note(&mut self, line: &str) {
        // Indented lines are stack frames, or the body of a finding.
        if line.is_empty() || line.starts_with([' ', '\t']) || line.starts_with("Picked up ") {
            return;
        }
        let opens_with = |openings: &[&str]| openings.iter().any(|opening| line.starts_with(opening));
        let own = line.strip_prefix(OWN_PREFIX);
        if self.start_failure.is_none() && opens_with(&START_FAILURES) {
            self.start_failure = Some(own.unwrap_or(line).to_owned());
        }
        if let Some(message) = own {
            // A finding opens with its verdict in capitals.
            if message.starts_with(char::is_lowercase) {
                self.warning = Some(message.to_owned());
            }
            return;
        }
        let weight = if opens_with(&CRASH_OPENINGS) {
            Weight::Crash
        } else if ["Exception", "Error", "ERROR", "error:"].iter().any(|word| line.contains(word)) {
            Weight::Complaint
        } else {
            Weight::Text
        };
        if self.weight() < Some(weight) {
            self.best = Some((weight, line.to_owned()));
        }
    }

    fn weight(&self) -> Option<Weight> {
        self.best.as_ref().map(|(weight, _)| *weight)
    }

    /// These win a tie.
    pub fn or(self, other: Clues) -> Clues {
        Clues {
            best: if self.weight() < other.weight() { other.best } else { self.best },
            start_failure: self.start_failure.or(other.start_failure),
            warning: self.warning.or(other.warning),
        }
    }

    /// Replaces the program's line by a tag, which is the same for the lines that would be grouped together.
    pub fn redact(&mut self) {
        if let Some((_, line)) = &mut self.best {
            *line = redact::value(without_numbers(line).join(" "));
        }
    }

    pub fn crash_line(&self) -> Option<&str> {
        self.best.as_ref().map(|(_, line)| line.as_str()).or(self.warning.as_deref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(output: &str, line: Option<&str>) {
        assert_eq!(Clues::gather(output.as_bytes()).crash_line(), line);
    }

    #[test]
    fn the_first_of_the_most_telling_lines_is_kept() {
        check("Picked up JAVA_TOOL_OPTIONS: x\nhangproof: UNKNOWN  \"main\"\n  no proof Error\n", None);
        check("\nstarting\ngiving up", Some("starting"));
        check("starting\nError: one\nError: two\n", Some("Error: one"));
        check("Error: one\n#\n#  SIGSEGV (0xb) at pc=1\nException in thread\n", Some("#  SIGSEGV (0xb) at pc=1"));
    }

    #[test]
    fn a_long_line_is_cut_and_its_rest_is_no_line() {
        let start = "x".repeat(LINE_LIMIT as usize);
        check(&format!("{start}Error\n"), Some(&format!("{start}...")));
    }
}
