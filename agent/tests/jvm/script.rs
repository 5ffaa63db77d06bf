//! The analyzer's side of the conversation, for tests to script.

use hangproof_trace::Verdict;
use hangproof_trace::channel::AnalyzerEnd;
use hangproof_trace::event::*;
use hangproof_trace::fact::*;
use hangproof_trace::question::Question;

/// Asks a question, and unwraps its one fact, which must be of this variant.
macro_rules! ask {
    ($script:expr, $question:expr => $variant:ident) => {
        match &$script.ask($question)[..] {
            [hangproof_trace::fact::Fact::$variant(fact)] => fact.clone(),
            other => panic!("not one {}: {other:?}", stringify!($variant)),
        }
    };
}
pub(crate) use ask;

pub struct Script {
    channel: AnalyzerEnd,
    /// At the latest hold.
    pub stack: Stack,
}

#[derive(Debug, Default)]
pub struct Recording {
    pub runs: Vec<Run>,
    pub peeks: Vec<Peek>,
    pub lost: Option<String>,
    pub is_released: bool,
}

pub fn steps(max_steps: u64) -> Resume {
    Resume { max_steps, max_millis: 60_000, stop: None, watches: Vec::new(), peeks_per_watch: 0 }
}

pub fn id(datum: Datum) -> ObjectId {
    let Datum::Object(id) = datum else { panic!("not an object: {datum:?}") };
    id
}

impl Script {
    pub fn new(channel: AnalyzerEnd) -> Script {
        Script { channel, stack: Stack::default() }
    }

    pub fn open(&mut self) -> Check {
        let (check, recording) = match self.channel.receive().unwrap() {
            Event::Check(check) => self.insist(check),
            other => panic!("not a check: {other:?}"),
        };
        assert_eq!(recording.lost, None);
        check
    }

    /// Turns a brief check into one that holds its thread.
    fn insist(&mut self, check: Check) -> (Check, Recording) {
        let recording = self.record();
        if !recording.is_released {
            return (check, recording);
        }
        self.channel.send(&Command::Insist).unwrap();
        let Event::Check(check) = self.channel.receive().unwrap() else { panic!("not a check") };
        (check, self.record())
    }

    /// Waits for a check whose steady frames end in this method. A slow start-up may be checked first.
    pub fn open_in(&mut self, method: &str) -> Check {
        loop {
            let check = self.open();
            let steady = check.stack.frames[(check.stack.depth - check.steady_depth) as usize..].to_vec();
            if steady.iter().any(|place| self.name(place.method) == method) {
                return check;
            }
            self.conclude(Verdict::Unknown, "start-up");
            self.publish(false);
        }
    }

    pub fn resume(&mut self, resume: Resume) -> Recording {
        self.channel.send(&Command::Resume(resume)).unwrap();
        self.record()
    }

    /// Holds the thread at this offset in the steady frame of this name.
    pub fn run_to(&mut self, method: &str, pc: u16) -> Stop {
        let frames = self.stack.frames.clone();
        let index = frames.iter().position(|place| self.name(place.method) == method).unwrap();
        let place = Place { method: frames[index].method, pc };
        let stop = Stop { place, depth: self.stack.depth - index as u32, arrivals: 1 };
        self.resume(Resume { stop: Some(stop), ..steps(u64::MAX) });
        assert_eq!((self.stack.frames[0], self.stack.depth), (stop.place, stop.depth));
        stop
    }

    pub fn ask(&mut self, question: Question) -> Vec<Fact> {
        self.channel.send(&Command::Ask(question)).unwrap();
        let Event::Answer(facts) = self.channel.receive().unwrap() else { panic!("not an answer") };
        facts
    }

    pub fn name(&mut self, method: MethodId) -> String {
        let class = ask!(self, Question::Owner(method) => Class);
        class.methods.into_iter().find(|(id, _)| *id == method).unwrap().1.name
    }

    pub fn object(&mut self, datum: Datum) -> Object {
        ask!(self, Question::Objects(vec![id(datum)]) => Object)
    }

    pub fn conclude(&mut self, verdict: Verdict, loop_key: &str) {
        let conclusion =
            Conclusion { verdict, loop_key: loop_key.to_owned(), loop_depth: 1, text: "proved".to_owned() };
        self.channel.send(&Command::Conclude(conclusion)).unwrap();
    }

    /// Gives the numbers that the agent asks for. If `reports`, each gets one that holds its number.
    pub fn publish(&mut self, reports: bool) -> Vec<u32> {
        let Event::Tell { filed: numbers, .. } = self.channel.receive().unwrap() else { panic!("not a publication") };
        let report = |number| Report { text: format!("text {number}\n"), json: format!("[{number}]") };
        self.channel.send(&Command::Reports(numbers.iter().filter(|_| reports).map(report).collect())).unwrap();
        numbers
    }

    /// Concludes every check of a round in the same way. Gives the names of the threads, and the numbers published.
    pub fn conclude_round(&mut self, verdict: Verdict) -> (Vec<String>, Vec<u32>) {
        let mut names = Vec::new();
        loop {
            match self.channel.receive().unwrap() {
                Event::Check(check) => {
                    let (check, _) = self.insist(check);
                    self.conclude(verdict, "loop");
                    names.push(check.thread_name);
                }
                Event::Tell { filed: numbers, .. } => {
                    self.channel.send(&Command::Reports(Vec::new())).unwrap();
                    return (names, numbers);
                }
                other => panic!("unexpected: {other:?}"),
            }
        }
    }

    fn record(&mut self) -> Recording {
        let mut recording = Recording::default();
        loop {
            match self.channel.receive().unwrap() {
                Event::Steps(runs) => recording.runs.extend(runs),
                Event::Peek(peek) => recording.peeks.push(peek),
                Event::Hold(hold) => {
                    self.stack = hold.stack;
                    return recording;
                }
                Event::Released => return Recording { is_released: true, ..recording },
                Event::Lost(reason) => return Recording { lost: Some(reason), ..recording },
                other => panic!("unexpected: {other:?}"),
            }
        }
    }
}

impl Recording {
    /// The depth and the offset of each step.
    pub fn steps(&self) -> Vec<(u32, u16)> {
        self.runs.iter().flat_map(|run| run.pcs.iter().map(|&pc| (run.depth, pc))).collect()
    }
}
