//! A program of one source file, whose opening comments say what it needs and what hangproof should find.

use std::path::PathBuf;
use std::{env, fs};

use crate::jdk::OLDEST_SUPPORTED;
use crate::{Jdk, Launch, compile, paths};

#[derive(Clone, Debug)]
pub struct Fixture {
    pub source: PathBuf,
    /// The right verdicts, best first.
    pub verdicts: Vec<String>,
    /// The right places, as `pkg.Class.method`. Any place is right if there are none.
    pub loops: Vec<String>,
    pub ends: Ends,
    pub least_java: u32,
    /// The `-g` argument of javac.
    pub debug_info: &'static str,
    pub(crate) jars: Vec<String>,
    flags: Vec<String>,
    main_class: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ends {
    /// With status 0, within seconds.
    Yes,
    /// After minutes or more, or by running out of memory.
    Late,
    No,
}

impl Fixture {
    /// Reads the source at a path below the project's root.
    pub fn load(path: &str) -> Fixture {
        let source = paths::project(path);
        let text = fs::read_to_string(&source).unwrap_or_else(|error| panic!("{path}: {error}"));
        let line_after = |prefix: &str| text.lines().find_map(|line| line.strip_prefix(prefix));
        let list = |prefix, separator| -> Vec<String> {
            line_after(prefix).into_iter().flat_map(|line| line.split(separator)).map(str::to_owned).collect()
        };
        let ends = match line_after("// ends: ") {
            Some("yes") => Ends::Yes,
            Some("late") => Ends::Late,
            Some("no") => Ends::No,
            other => panic!("{path}: `// ends:` must be yes, late or no, and is {other:?}"),
        };
        let package = line_after("package ").map(|rest| rest.replace(';', ".")).unwrap_or_default();
        Fixture {
            verdicts: list("// verdict: ", '|'),
            loops: list("// loop: ", '|'),
            ends,
            least_java: line_after("// java: ").map_or(OLDEST_SUPPORTED, |release| release.parse().unwrap()),
            debug_info: "-g",
            jars: list("// jars: ", ' '),
            flags: list("// flags: ", ' '),
            main_class: package + source.file_stem().unwrap().to_str().unwrap(),
            source,
        }
    }

    /// Compiles the program for the preferred JDK.
    pub fn launch(&self) -> Launch {
        self.launch_on(&Jdk::preferred())
    }

    pub fn launch_on(&self, jdk: &Jdk) -> Launch {
        let mut class_path = vec![compile::classes(self, jdk)];
        class_path.extend(self.jars.iter().map(|name| paths::jar(name)));
        let launch = Launch::new(jdk, env::join_paths(class_path).unwrap(), &self.main_class);
        self.flags.iter().fold(launch, |launch, flag| launch.flag(flag))
    }
}
