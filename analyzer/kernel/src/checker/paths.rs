//! Every path from a state, one after another.

use hangproof_trace::event::Place;

use crate::machine::{Context, Heap, LoopInvocation, Machine, Notes, Path, Rules, State, Stop};
use hangproof_logic::Term;

pub struct Paths<'a> {
    invocation: &'a LoopInvocation,
    rules: &'a Rules,
    start: &'a State,
    constraints: &'a [Term],
    laps: u64,
    /// Ends each path with the lap in which it first forks. All paths share what comes before that fork.
    pub stops_after_fork: bool,
    /// A path also ends at the head of one of these inner loops.
    pub inner_heads: &'a [Place],
    upcoming: Option<Path>,
}

pub struct Run {
    pub end: Result<State, Stop>,
    /// As it was when the run stopped, even by an exit.
    pub heap: Heap,
    /// How many were begun.
    pub laps: u64,
    pub path: Path,
    pub notes: Notes,
    /// Where it stopped.
    pub places: Vec<Place>,
}

impl<'a> Paths<'a> {
    pub fn new(
        invocation: &'a LoopInvocation,
        rules: &'a Rules,
        start: &'a State,
        constraints: &'a [Term],
        laps: u64,
    ) -> Self {
        Paths {
            invocation,
            rules,
            start,
            constraints,
            laps,
            stops_after_fork: false,
            inner_heads: &[],
            upcoming: Some(Path::default()),
        }
    }

    pub fn next(&mut self, context: &mut Context) -> Option<Run> {
        let mut machine = Machine::new(context, self.invocation, self.rules, self.start.clone());
        machine.path = self.upcoming.take()?;
        machine.inner_heads = self.inner_heads;
        machine.path.conditions = self.constraints.to_vec();
        let (mut laps, mut end) = (0, machine.spend(20 + self.start.heap.size()));
        while end.is_ok() && laps < self.laps && !(self.stops_after_fork && machine.path.has_forked()) {
            end = machine.lap();
            laps += 1;
            if !machine.is_at_head() {
                break;
            }
        }
        let mut end = end.map(|()| machine.state());
        match machine.path.clone().next() {
            Ok(upcoming) => self.upcoming = upcoming,
            Err(stop) if matches!(end, Ok(_) | Err(Stop::Exit(..))) => end = Err(stop),
            Err(_) => {}
        }
        Some(Run { end, laps, places: machine.places(), heap: machine.heap, path: machine.path, notes: machine.notes })
    }
}
