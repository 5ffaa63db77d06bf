//! The real JVM, which compiles the loops and learns their fate by running their twins.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::rc::Rc;

use hangproof_tests::{Jdk, paths};

use crate::class_file::ClassFile;
use crate::start::{PARAMETERS, Start};

/// Many methods run once, so the first compiler is enough, and it should step in early.
const FLAGS: [&str; 7] = [
    "-XX:-UsePerfData",
    "-XX:+UseSerialGC",
    "-Xmn200m",
    "-XX:TieredStopAtLevel=1",
    "-XX:Tier3BackEdgeThreshold=4000",
    "-XX:-StackTraceInThrowable",
    "-Xss8m",
];

/// The statements of one lap, as they are judged and as the twin runs them.
pub struct Source {
    pub plain: String,
    pub twin: String,
}

#[derive(Clone, Copy, Debug)]
pub struct Fate {
    /// False if the twin ran out of fuel first.
    pub ends: bool,
    pub has_wrapped: bool,
    pub laps: u64,
}

pub struct Oracle {
    java: Child,
    answers: BufReader<ChildStdout>,
    classes: HashMap<String, Rc<ClassFile>>,
}

impl Oracle {
    pub fn start() -> Oracle {
        let mut java = Jdk::preferred().tool("java");
        java.args(FLAGS).arg(paths::project("analyzer/tests/soundness/Oracle.java"));
        let mut java = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Oracle { answers: BufReader::new(java.stdout.take().unwrap()), java, classes: HashMap::new() }
    }

    /// Replaces the batch. Each loop is then known by its position.
    pub fn compile<'a>(&mut self, batch: impl Iterator<Item = &'a Source>) {
        let mut text = include_str!("Twin.java").to_owned();
        for (number, Source { plain, twin }) in batch.enumerate() {
            let method = format!("static void run({PARAMETERS}) {{ spin: while (true) {{");
            text += &format!("class Loop{number} {{ {method}\n{plain}\n}} }} }}\n");
            text +=
                &format!("class Twin{number} extends Twin {{ {method} if (isOutOfFuel()) return;\n{twin}\n}} }} }}\n");
        }
        let folder = paths::scratch();
        let file = folder.path().join("Twin.java");
        std::fs::write(&file, text).unwrap();
        assert_eq!(self.ask(&format!("compile {}", file.display())), "true", "the batch does not compile");
        self.classes.retain(|name, _| name.contains('/'));
    }

    /// A class of the batch or of the JDK.
    pub fn class_file(&mut self, name: &str) -> Rc<ClassFile> {
        if !self.classes.contains_key(name) {
            let hex = self.ask(&format!("class {name}"));
            let bytes = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap());
            self.classes.insert(name.to_owned(), Rc::new(ClassFile::parse(bytes.collect())));
        }
        self.classes[name].clone()
    }

    pub fn fate(&mut self, number: usize, start: &Start, fuel: u64) -> Fate {
        let answer = self.ask(&format!("run {number} {fuel} {}", start.words()));
        let [ends, has_wrapped, laps] = answer.split(' ').collect::<Vec<_>>()[..] else { panic!("no fate: {answer}") };
        Fate { ends: ends == "true", has_wrapped: has_wrapped == "true", laps: laps.parse().unwrap() }
    }

    fn ask(&mut self, request: &str) -> String {
        self.java.stdin.as_mut().unwrap().write_all(format!("{request}\n").as_bytes()).unwrap();
        let mut answer = String::new();
        assert!(self.answers.read_line(&mut answer).unwrap() > 0, "the JVM died on: {request}");
        answer.trim_end().to_owned()
    }
}

impl Drop for Oracle {
    fn drop(&mut self) {
        let _ = self.java.kill();
        let _ = self.java.wait();
    }
}
