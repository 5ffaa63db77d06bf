use std::fmt;

use serde::{Deserialize, Serialize};

/// The exit status that says a verdict was one of `hang`.
pub const HANG_STATUS: u8 = 77;

/// What a check concluded about one invocation of one loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Infinite,
    Stuck,
    Waiting,
    Overflow,
    Finite,
    Unknown,
}

impl Verdict {
    pub const ALL: [Verdict; 6] =
        [Verdict::Infinite, Verdict::Stuck, Verdict::Waiting, Verdict::Overflow, Verdict::Finite, Verdict::Unknown];

    pub fn name(self) -> &'static str {
        match self {
            Verdict::Infinite => "infinite",
            Verdict::Stuck => "stuck",
            Verdict::Waiting => "waiting",
            Verdict::Overflow => "overflow",
            Verdict::Finite => "finite",
            Verdict::Unknown => "unknown",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
