//! The one option grammar of the agent and the command line.
//!
//! `name=value` pairs are separated by commas, and a comma inside a value is written twice. The items of a list are
//! separated by colons. If an option is given twice, the last one holds.

mod pattern;
#[cfg(test)]
mod tests;
mod values;

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

pub use pattern::Pattern;
use values::{
    comma_in_list, nearest, parse_choice, parse_class_pattern, parse_count, parse_list, parse_switch, parse_time,
    split_pairs,
};

use crate::Verdict;

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub after: Duration,
    /// Set if `after` was given as a count. The time is then the default, for the loops that have no counter.
    pub after_iterations: Option<u32>,
    /// As it was given: see [`Options::time_to_block`].
    pub blocked_after: Option<Duration>,
    pub show: Show,
    pub app: Vec<Pattern>,
    /// As it was given: `%p` is not yet replaced.
    pub report: Option<PathBuf>,
    pub on_hang: OnHang,
    pub hang: Vec<Verdict>,
    /// Whether `hang` was given. Only then does `on-hang` act on a thread that sleeps.
    pub is_hang_given: bool,
    pub grace: Duration,
    pub pause: Duration,
    pub hold: Duration,
    pub ignore: Vec<Pattern>,
    pub instrument: Vec<Pattern>,
    pub save: Option<PathBuf>,
    pub redact: bool,
    pub analyzer: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnHang {
    Report,
    Throw,
    Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Show {
    Hangs,
    All,
}

/// Describes one option to a user.
#[derive(Clone, Copy, Debug)]
pub struct OptionSpec {
    pub name: &'static str,
    pub value_name: &'static str,
    pub default: Option<&'static str>,
    pub help: &'static str,
}

impl OptionSpec {
    /// A flag's name alone turns it on.
    pub fn is_flag(&self) -> bool {
        self.default == Some("false")
    }

    fn is_list(&self) -> bool {
        matches!(self.value_name, "VERDICTS" | "PATTERNS")
    }

    /// For the command line, where a comma is not written twice to stand for itself.
    pub fn refuse_commas(&self, value: &str) -> Result<(), OptionError> {
        if self.is_list() && value.contains(',') { Err(comma_in_list(self.name, value)) } else { Ok(()) }
    }
}

pub const SPECS: &[OptionSpec] = &[
    OptionSpec {
        name: "after",
        value_name: "TIME",
        default: Some("2s"),
        help: "How long a thread spins in one loop before it is checked, or for how many iterations, as in 1000000x",
    },
    OptionSpec {
        name: "blocked-after",
        value_name: "TIME",
        default: None,
        help: "How long a thread stays in one wait before it is checked; 5 times 'after' if not given",
    },
    OptionSpec {
        name: "show",
        value_name: "WHAT",
        default: Some("hangs"),
        help: "What to print: hangs at once and other findings after 15 times 'after', or all at once",
    },
    OptionSpec {
        name: "app",
        value_name: "PATTERNS",
        default: None,
        help: "Your own classes, such as com.acme.*, for the line 'yours' of a finding; guessed if not given",
    },
    OptionSpec {
        name: "report",
        value_name: "FILE",
        default: None,
        help: "Append each finding to this file as one line of JSON; %p is the process id",
    },
    OptionSpec {
        name: "on-hang",
        value_name: "ACTION",
        default: Some("report"),
        help: "What to do about a hang: report, throw (an Error in that thread) or exit (status 77)",
    },
    OptionSpec {
        name: "hang",
        value_name: "VERDICTS",
        default: Some("infinite:stuck"),
        help: "The verdicts that count as a hang, separated by colons",
    },
    OptionSpec {
        name: "grace",
        value_name: "TIME",
        default: Some("10s"),
        help: "How long a verdict other than infinite must keep holding before on-hang acts",
    },
    OptionSpec {
        name: "pause",
        value_name: "TIME",
        default: Some("200ms"),
        help: "The longest that a check may stop other threads",
    },
    OptionSpec {
        name: "hold",
        value_name: "TIME",
        default: Some("10s"),
        help: "The longest that a check may hold the thread that it checks",
    },
    OptionSpec {
        name: "ignore",
        value_name: "PATTERNS",
        default: None,
        help: "Thread names or methods (pkg.Class.method) that are meant to spin or wait, separated by colons; * matches anything",
    },
    OptionSpec {
        name: "instrument",
        value_name: "PATTERNS",
        default: None,
        help: "Classes that get probes at load, such as com.acme.*:org.foo.*; * is every class outside the JDK",
    },
    OptionSpec { name: "save", value_name: "DIR", default: None, help: "Save the evidence for each finding here" },
    OptionSpec {
        name: "redact",
        value_name: "BOOL",
        default: Some("false"),
        help: "Keep the program's strings, numbers and thread names out of findings and saved files",
    },
    OptionSpec {
        name: "analyzer",
        value_name: "FILE",
        default: None,
        help: "The hangproof executable, if it is not installed with the agent",
    },
];

/// Each variant prints as one line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("unknown option '{}'; did you mean '{nearest}'?", name.escape_debug())]
    Unknown { name: String, nearest: &'static str },
    #[error("option '{name}' needs a value, as in {name}={example}")]
    NoValue { name: &'static str, example: &'static str },
    #[error("option '{name}' cannot be '{}'; {advice}", value.escape_debug())]
    BadValue { name: &'static str, value: String, advice: String },
}

impl Default for Options {
    fn default() -> Options {
        Options {
            after: Duration::from_secs(2),
            after_iterations: None,
            blocked_after: None,
            show: Show::Hangs,
            app: Vec::new(),
            report: None,
            on_hang: OnHang::Report,
            hang: vec![Verdict::Infinite, Verdict::Stuck],
            is_hang_given: false,
            grace: Duration::from_secs(10),
            pause: Duration::from_millis(200),
            hold: Duration::from_secs(10),
            ignore: Vec::new(),
            instrument: Vec::new(),
            save: None,
            redact: false,
            analyzer: None,
        }
    }
}

impl Options {
    pub fn parse(text: &str) -> Result<Options, OptionError> {
        let mut options = Options::default();
        let mut last_list: Option<(&'static str, String)> = None;
        for pair in split_pairs(text) {
            let is_flag = SPECS.iter().any(|spec| spec.name == pair && spec.is_flag());
            let (name, value) = pair.split_once('=').unwrap_or((&pair, if is_flag { "true" } else { "" }));
            let spec = SPECS.iter().find(|spec| spec.name == name);
            if let (Some((list, items)), None, false) = (&last_list, spec, pair.contains('='))
                && !SPECS.iter().any(|spec| strsim::damerau_levenshtein(spec.name, name) == 1)
            {
                return Err(comma_in_list(list, &format!("{items},{pair}")));
            }
            last_list = spec.filter(|spec| spec.is_list()).map(|spec| (spec.name, value.to_owned()));
            options.set(name, value)?;
        }
        Ok(options)
    }

    /// Sets one option. Commas in `value` stand for themselves.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), OptionError> {
        let unknown = || OptionError::Unknown {
            name: name.to_owned(),
            nearest: nearest(name.trim_start_matches('-'), SPECS.iter().map(|spec| spec.name)),
        };
        let spec = SPECS.iter().find(|spec| spec.name == name).ok_or_else(unknown)?;
        let name = spec.name;
        if value.is_empty() {
            let example = if spec.is_flag() { "true" } else { spec.default.unwrap_or(spec.value_name) };
            return Err(OptionError::NoValue { name, example });
        }
        match name {
            "after" if value.ends_with('x') => {
                (self.after, self.after_iterations) = (Options::default().after, Some(parse_count(name, value)?))
            }
            "after" => (self.after, self.after_iterations) = (parse_time(name, value)?, None),
            "blocked-after" => self.blocked_after = Some(parse_time(name, value)?),
            "show" => self.show = parse_choice(name, value, &[Show::Hangs, Show::All], Show::name)?,
            "app" => self.app = parse_list(name, value, |item| parse_class_pattern(name, item))?,
            "report" => self.report = Some(value.into()),
            "on-hang" => self.on_hang = parse_choice(name, value, &OnHang::ALL, OnHang::name)?,
            "hang" => {
                self.hang = parse_list(name, value, |item| parse_choice(name, item, &Verdict::ALL, Verdict::name))?;
                self.is_hang_given = true;
            }
            "grace" => self.grace = parse_time(name, value)?,
            "pause" => self.pause = parse_time(name, value)?,
            "hold" => self.hold = parse_time(name, value)?,
            "ignore" => self.ignore = parse_list(name, value, |item| Ok(Pattern::new(item)))?,
            "instrument" => self.instrument = parse_list(name, value, |item| parse_class_pattern(name, item))?,
            "save" => self.save = Some(value.into()),
            "redact" => self.redact = parse_switch(name, value)?,
            "analyzer" => self.analyzer = Some(value.into()),
            _ => return Err(unknown()),
        }
        Ok(())
    }

    /// How long a thread stays in one wait before it is checked.
    pub fn time_to_block(&self) -> Duration {
        const AFTERS: u32 = 5;
        self.blocked_after.unwrap_or(self.after * AFTERS)
    }

    /// For how long a thread must have been in its loop before a finding that is no hang is printed.
    pub fn time_to_show(&self) -> Duration {
        const AFTERS: u32 = 15;
        if self.show == Show::All { Duration::ZERO } else { self.after * AFTERS }
    }

    /// The report file of the JVM with this process id.
    pub fn report_for(&self, pid: u32) -> Option<PathBuf> {
        self.report.as_ref().map(|path| path.to_string_lossy().replace("%p", &pid.to_string()).into())
    }

    /// In the order of [`SPECS`]. An option that is not set has an empty value.
    fn values(&self) -> [String; SPECS.len()] {
        let time = |time| humantime::format_duration(time).to_string().replace(' ', "");
        let path = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string()).unwrap_or_default();
        let patterns = |patterns: &[Pattern]| patterns.iter().map(Pattern::as_str).collect::<Vec<_>>().join(":");
        [
            self.after_iterations.map_or_else(|| time(self.after), |count| format!("{count}x")),
            self.blocked_after.map(time).unwrap_or_default(),
            self.show.name().to_owned(),
            patterns(&self.app),
            path(&self.report),
            self.on_hang.name().to_owned(),
            self.hang.iter().map(|verdict| verdict.name()).collect::<Vec<_>>().join(":"),
            time(self.grace),
            time(self.pause),
            time(self.hold),
            patterns(&self.ignore),
            patterns(&self.instrument),
            path(&self.save),
            self.redact.to_string(),
            path(&self.analyzer),
        ]
    }
}

/// The agent's option string, without the options that are at their defaults.
impl fmt::Display for Options {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_given = |spec: &OptionSpec| spec.name == "hang" && self.is_hang_given;
        let all = SPECS.iter().zip(self.values());
        let changed = all.filter(|(spec, value)| value != spec.default.unwrap_or("") || is_given(spec));
        let pairs: Vec<_> =
            changed.map(|(spec, value)| format!("{}={}", spec.name, value.replace(',', ",,"))).collect();
        formatter.write_str(&pairs.join(","))
    }
}

impl OnHang {
    pub const ALL: [OnHang; 3] = [OnHang::Report, OnHang::Throw, OnHang::Exit];

    pub fn name(self) -> &'static str {
        match self {
            OnHang::Report => "report",
            OnHang::Throw => "throw",
            OnHang::Exit => "exit",
        }
    }
}

impl Show {
    fn name(self) -> &'static str {
        if self == Show::All { "all" } else { "hangs" }
    }
}
