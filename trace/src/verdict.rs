use std::fmt;

use serde::{Deserialize, Serialize};

/// The exit status that says a verdict was one of `hang`.
pub const HANG_STATUS: u8 = 77;

/// What a check concluded about one invocation of one loop, or about one wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Infinite,
    Stuck,
    Waiting,
    Overflow,
    Finite,
    Unknown,
    LikelyInfinite,
    LikelyFinite,
    Deadlock,
    Blocked,
}

impl Verdict {
    /// The worst first.
    pub const ALL: [Verdict; 10] = [
        Verdict::Infinite,
        Verdict::Deadlock,
        Verdict::Stuck,
        Verdict::Overflow,
        Verdict::LikelyInfinite,
        Verdict::Blocked,
        Verdict::Waiting,
        Verdict::Unknown,
        Verdict::LikelyFinite,
        Verdict::Finite,
    ];

    pub fn is_proof(self) -> bool {
        !matches!(self, Verdict::Unknown | Verdict::LikelyInfinite | Verdict::LikelyFinite | Verdict::Blocked)
    }

    pub fn name(self) -> &'static str {
        match self {
            Verdict::Infinite => "infinite",
            Verdict::Stuck => "stuck",
            Verdict::Waiting => "waiting",
            Verdict::Overflow => "overflow",
            Verdict::Finite => "finite",
            Verdict::Unknown => "unknown",
            Verdict::LikelyInfinite => "likely-infinite",
            Verdict::LikelyFinite => "likely-finite",
            Verdict::Deadlock => "deadlock",
            Verdict::Blocked => "blocked",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
