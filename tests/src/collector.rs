//! The pairs of a JDK and a garbage collector that tests run on.

use std::fmt;

use crate::{Fixture, Jdk, Launch, Process};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collector {
    G1,
    Parallel,
    Serial,
    Z,
    Shenandoah,
}

#[derive(Clone, Debug)]
pub struct Platform {
    pub jdk: Jdk,
    pub collector: Collector,
}

impl Collector {
    pub const ALL: [Collector; 5] =
        [Collector::G1, Collector::Parallel, Collector::Serial, Collector::Z, Collector::Shenandoah];
}

impl Platform {
    /// Whether this build of the JDK has the collector.
    pub fn exists(&self) -> bool {
        Process::run(self.jdk.tool("java").args(self.flags()).args(["-Xmx64m", "-version"])).status == Some(0)
    }

    /// ZGC learnt to in JDK 12.
    pub fn unloads_classes(&self) -> bool {
        self.collector != Collector::Z || self.jdk.release >= 12
    }

    pub fn launch(&self, source: &str) -> Launch {
        self.flags().iter().fold(Fixture::load(source).launch_on(&self.jdk), |launch, flag| launch.flag(flag))
    }

    fn flags(&self) -> [String; 2] {
        ["-XX:+UnlockExperimentalVMOptions".to_owned(), format!("-XX:+Use{:?}GC", self.collector)]
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{:?}", self.jdk.release, self.collector)
    }
}
