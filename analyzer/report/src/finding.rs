//! A finding as text and as JSON.

use std::path::PathBuf;
use std::time::Duration;

use hangproof_trace::Verdict;
use hangproof_trace::event::{Check, Conclusion, Place, Stack};
use hangproof_trace::fact::Pauses;
use hangproof_trace::text::labelled;
use hangproof_trace::wait::Settlement;
use hangproof_words::{json_line, printable, some_names};
use serde::Serialize;
use serde_json::json;

use super::names::{count, duration};
use super::picture::Picture;
use super::{advice, redact};
use hangproof_kernel::machine::{Assumption, Notes};
use hangproof_search::judgement::{Evidence, Forecast};
use hangproof_world::World;

const FORMAT: u32 = 1;
pub(super) const UNDISTURBED: &str = "no other thread interferes";
/// What someone in a hurry reads first. Any other line keeps its order, after these.
const FIRST_LABELS: [&str; 13] = [
    "advice", "yours", "request", "test", "loop", "running", "waiting", "from", "waits", "kept", "cause", "fix", "ends",
];

/// What one check found. Once it is finished it needs no ids, so it outlives its check.
pub struct Finding {
    pub verdict: Verdict,
    /// From the start of the check to the verdict.
    pub millis: u64,
    /// The SMT-LIB scripts that the proof rests on.
    pub obligations: Vec<String>,
    /// How long a thread that will finish has left.
    pub seconds: Option<f64>,
    /// Whether `attach` found it, which cannot know for how long the thread has spun.
    pub is_by_attach: bool,
    /// Whether the loop is meant to be endless.
    pub is_by_design: bool,
    /// Whether the thread does little but sleep.
    pub is_sleeper: bool,
    /// Whether it is proved never to let go of a lock.
    pub keeps_locks: bool,
    /// A loop, a recursion or a wait.
    pub(super) about: Option<&'static str>,
    pub(super) bound: Option<u64>,
    assumes: Vec<String>,
    pub(super) depends_on: Vec<String>,
    /// An estimate, until the first wrap-around or the end.
    pub(super) iterations: Option<u64>,
    pub(super) stack: Vec<String>,
    /// The thread's stack, until it has been put into words. The loop's frame stands at its head.
    pub(super) frames: Stack,
    pub(super) reason: Option<String>,
    pauses: Option<Pauses>,
    pub(super) check: Check,
    pub(super) place: Option<LoopPlace>,
    pub(super) lines: Vec<(&'static str, String)>,
    pub(super) picture: Option<Picture>,
    pub(super) own_frame: Option<OwnFrame>,
    /// Set by a check of waits, as are the three after it.
    pub(super) wait_key: Option<String>,
    /// The other threads in it.
    pub(super) fellows: Vec<Check>,
    pub(super) arrows: Vec<Arrow>,
    pub(super) seconds_to_limit: Option<f64>,
}

/// One or more threads that wait for the same thing in the same place.
#[derive(Clone, Serialize)]
pub(super) struct Arrow {
    pub threads: Vec<String>,
    pub at: Option<String>,
    pub awaits: String,
    /// The threads that have it or could provide it.
    pub providers: Vec<String>,
    /// Whether nothing that the root waits for depends on it.
    pub is_behind: bool,
}

#[derive(Clone, Serialize)]
pub(super) struct LoopPlace {
    pub class: String,
    pub method: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    descriptor: String,
    offset: u16,
    #[serde(skip)]
    pub depth: u32,
}

/// The user's own frame, if the loop is in another.
pub(super) struct OwnFrame {
    pub place: LoopPlace,
    pub class_path: Vec<PathBuf>,
}

impl LoopPlace {
    pub fn of(world: &mut World, place: Place, depth: u32) -> Option<LoopPlace> {
        let (method, body, _) = world.classes.instruction_at(place).ok()?;
        Some(LoopPlace {
            class: method.class.java_name(),
            method: method.name.clone(),
            file: method.class.source_file.clone(),
            line: body.line(place.pc),
            descriptor: method.descriptor.clone(),
            offset: place.pc,
            depth,
        })
    }
}

impl Finding {
    pub(super) fn new(verdict: Verdict, check: &Check) -> Finding {
        let mut check = check.clone();
        // A pool may name its threads after the request that they serve.
        if redact::is_on() {
            check.thread_name = format!("#{}", check.thread_id);
        }
        Finding {
            verdict,
            millis: 0,
            obligations: Vec::new(),
            seconds: None,
            is_by_attach: false,
            is_by_design: false,
            is_sleeper: false,
            keeps_locks: false,
            about: None,
            bound: None,
            assumes: Vec::new(),
            depends_on: Vec::new(),
            iterations: None,
            stack: Vec::new(),
            frames: Stack::default(),
            reason: None,
            pauses: None,
            check,
            place: None,
            lines: Vec::new(),
            picture: None,
            own_frame: None,
            wait_key: None,
            fellows: Vec::new(),
            arrows: Vec::new(),
            seconds_to_limit: None,
        }
    }

    /// Replaces the reason of a search that was cut short.
    pub fn cut_short(&mut self, reason: &str) {
        if !self.verdict.is_proof() {
            self.explain_unknown(reason.to_owned());
        }
    }

    pub fn of_fault(check: &Check) -> Finding {
        let mut finding = Finding::new(Verdict::Unknown, check);
        finding.explain_unknown("the analyzer failed, through a bug in hangproof".to_owned());
        finding
    }

    /// `place` is the head of the loop, or the call in a recursion's outermost frame.
    pub(super) fn locate(&mut self, world: &mut World, place: Place, depth: u32) {
        let Some(located) = LoopPlace::of(world, place, depth) else { return };
        let above = self.frames.depth.checked_sub(depth).map(|above| above as usize);
        match above.and_then(|above| self.frames.frames.get_mut(above)) {
            Some(frame) if frame.method == place.method => *frame = place,
            // The thread has left it, so its callers are not known.
            _ => self.frames = Stack { depth, frames: vec![place] },
        }
        self.place = Some(located);
    }

    /// Adds the advice, and puts the lines in the order in which they are read.
    pub(super) fn finish(&mut self) {
        let advice = advice::on_waiting(self.verdict, self.seconds, self.about == Some("recursion"));
        self.add(
            "advice",
            if self.is_by_design { "leave it: this loop is meant to be endless".to_owned() } else { advice },
        );
        self.put_in_order();
    }

    pub(super) fn put_in_order(&mut self) {
        self.lines.sort_by_key(|(label, _)| FIRST_LABELS.iter().position(|first| first == label).unwrap_or(usize::MAX));
    }

    pub(super) fn add(&mut self, label: &'static str, line: String) {
        self.lines.push((label, printable(&line)));
    }

    pub(super) fn add_all(&mut self, label: &'static str, lines: impl IntoIterator<Item = String>) {
        lines.into_iter().for_each(|line| self.add(label, line));
    }

    /// Replaces any earlier reason.
    pub(super) fn explain_unknown(&mut self, reason: String) {
        match self.lines.iter_mut().find(|(label, _)| matches!(*label, "no proof" | "unproved")) {
            Some((_, line)) => *line = printable(&reason),
            None => self.add("no proof", reason.clone()),
        }
        self.reason = Some(reason);
    }

    /// Lists what the proof assumed, after what its verdict always does.
    pub(super) fn rest_on(&mut self, evidence: &Evidence, always: &'static str) {
        self.assume(evidence.accepted.notes(), always);
        // A query is made of the program's numbers.
        self.obligations =
            evidence.accepted.obligations().iter().filter(|_| !redact::is_on()).map(ToString::to_string).collect();
    }

    pub(super) fn assume(&mut self, notes: &Notes, always: &'static str) {
        let used = notes.assumptions.iter().map(|assumption| match assumption {
            Assumption::Memory => "memory and stack do not run out",
            Assumption::Output => "printing and logging through stock streams and handlers return normally",
            Assumption::Fuzzer => "the fuzzer's coverage callbacks return normally and touch no Java state",
            Assumption::Constants => "other threads do not rewrite final fields (System.out is one), strings, constant tables or its ThreadLocals",
        });
        let needs_only_stack = notes.makes_calls && !notes.assumptions.contains(&Assumption::Memory);
        let stack = needs_only_stack.then_some("the stack does not run out");
        self.list_assumptions([always].into_iter().chain(stack).chain(used));
    }

    pub(super) fn list_assumptions(&mut self, assumptions: impl Iterator<Item = &'static str>) {
        self.assumes = assumptions.map(str::to_owned).collect();
        self.add_all("assumes", self.assumes.clone());
    }

    /// Says when a `Finite` loop ends.
    pub(super) fn foretell(&mut self, bound: u128, forecast: Forecast, is_enclosed: bool) {
        self.bound = u64::try_from(bound).ok();
        self.iterations = forecast.iterations.map(|estimate| (estimate as u64).min(self.bound.unwrap_or(u64::MAX)));
        self.seconds = forecast.seconds;
        let most = self.bound.map_or_else(|| format!("{:.0e}", bound as f64), count);
        let mut text = match self.iterations {
            Some(estimate) => format!("after about {} more iterations (at most {most})", count(estimate)),
            None => format!("after at most {most} more iterations"),
        };
        if let Some(seconds) = forecast.seconds {
            text = format!("in about {} at the measured rate, {text}", duration(seconds));
        }
        self.add("ends", text);
        self.add_all("ends", is_enclosed.then(|| "a loop around this one may go on after it".to_owned()));
    }

    /// Says what the check has cost the program.
    pub fn account_for(&mut self, pauses: Pauses) {
        let millis = |micros: u64| format!("{:.*} ms", usize::from(micros < 10_000), micros as f64 / 1000.0);
        let others = match pauses.all_micros {
            0 => "no other".to_owned(),
            all if all == pauses.longest_micros => format!("all threads for {}", millis(all)),
            all => format!("all threads for {} ({} at most at a time)", millis(all), millis(pauses.longest_micros)),
        };
        let line = match self.wait_key {
            Some(_) => others.replace("no other", "no thread"),
            None => format!("this thread for {}, and {others}", millis(pauses.thread_micros)),
        };
        self.add("paused", line);
        self.pauses = Some(pauses);
    }

    /// Keeps the page from looking for sources where the JVM says that they are.
    pub fn forget_class_path(&mut self) {
        self.picture.iter_mut().for_each(|picture| picture.class_path.clear());
        self.own_frame.iter_mut().for_each(|frame| frame.class_path.clear());
    }

    pub fn thread_id(&self) -> u64 {
        self.check.thread_id
    }

    pub fn spun(&self) -> Duration {
        Duration::from_millis(self.check.spun_millis)
    }

    /// For a later check of a loop that will end.
    pub fn progress(&self) -> Option<String> {
        let (left, spun) = (self.seconds?, self.check.spun_millis as f64 / 1000.0);
        let (thread, percent) = (printable(&self.check.thread_name), (100.0 * spun / (spun + left)).floor());
        Some(format!("hangproof: \"{thread}\" is {percent}% through its loop, with about {} left", duration(left)))
    }

    pub fn conclusion(&self) -> Conclusion {
        let loop_depth = self.place.as_ref().map_or(0, |place| place.depth);
        Conclusion { verdict: self.verdict, loop_key: self.loop_key(), loop_depth, text: self.text(&[self]) }
    }

    /// For a finding about waits.
    pub fn settlement(&self) -> Settlement {
        let threads = self.threads().map(|check| check.thread_id).collect();
        Settlement {
            verdict: self.verdict,
            threads,
            key: self.wait_key.clone().unwrap_or_default(),
            is_by_design: self.is_by_design,
            text: self.text(&[self]),
        }
    }

    pub fn number(&self) -> u32 {
        self.check.number
    }

    fn threads(&self) -> impl Iterator<Item = &Check> {
        [&self.check].into_iter().chain(&self.fellows)
    }

    pub fn folder_name(&self) -> String {
        format!("{}-{}", self.check.pid, self.check.number)
    }

    /// For how long the thread was seen at it.
    pub(super) fn watch(&self) -> String {
        let seconds = self.check.spun_millis as f64 / 1000.0;
        let doing = match self.wait_key {
            Some(_) => "waiting",
            None if self.is_sleeper => "looping",
            None => "spinning",
        };
        format!("{} for {seconds:.1} s", if self.is_by_attach { "watched" } else { doing })
    }

    pub(super) fn loop_key(&self) -> String {
        let key = |place: &LoopPlace| format!("{}.{}{}@{}", place.class, place.method, place.descriptor, place.offset);
        self.place.as_ref().map_or_else(String::new, key)
    }

    /// `group` is the findings of all threads in this loop, this one first.
    pub(super) fn text(&self, group: &[&Finding]) -> String {
        let threads = thread_names(group);
        let head = format!("hangproof: {}  {threads}, {}", self.verdict.name().to_uppercase(), self.watch());
        [head].into_iter().chain(labelled(self.lines.iter().cloned())).map(|line| line + "\n").collect()
    }

    pub(super) fn json(&self, group: &[&Finding]) -> String {
        let thread =
            |check: &Check| json!({"name": check.thread_name, "id": check.thread_id, "virtual": check.is_virtual});
        let explanation = self.lines.iter().map(|(label, text)| json!({"label": label, "text": text}));
        let mut json = json!({
            "format": FORMAT,
            "verdict": self.verdict,
            "thread": thread(&self.check),
            "about": self.about,
            "by_design": self.is_by_design,
            "loop": self.place,
            "recorder": self.check.recorder,
            "assumes": self.assumes,
            "depends_on": self.depends_on,
            "millis": self.millis,
            "redacted": redact::is_on(),
            "pauses": self.pauses,
            "pid": self.check.pid,
            "threads": group.iter().flat_map(|finding| finding.threads()).map(thread).collect::<Vec<_>>(),
            "reason": self.reason,
            "iterations": self.iterations.map(redact::count),
            "bound": self.bound.map(redact::count),
            "seconds": self.seconds,
            "explanation": explanation.collect::<Vec<_>>(),
            "stack": self.stack,
        });
        if self.wait_key.is_some() {
            (json["waits"], json["limit_seconds"]) = (json!(self.arrows), json!(self.seconds_to_limit));
        }
        json_line(&json)
    }
}

pub(super) fn thread_names(group: &[&Finding]) -> String {
    some_names(&group.iter().flat_map(|it| it.threads()).map(|it| &*it.thread_name).collect::<Vec<_>>())
}
