//! Building the cuts of a certificate. Each is widened until it covers every state that arrives at it.
//!
//! Along a stem and a period there is a cut at the hold, one at the end of the stem, and one after each lap in which
//! paths part. The revisit prover (after EndWatch) leaves what keeps changing unknown, which slices the state to what
//! decides control. The closure prover (after Looper) gives it symbols, guesses invariants from samples, and drops
//! those that a path breaks, as Flanagan and Leino's Houdini does.
//!
//! With no period to go by, the recurrent-set prover (after Bakhirkin, Berdine and Piterman) has one cut for each loop
//! head, and pushes states through all paths between them. It follows exits too, so its graph also serves for a bound.

use std::collections::{BTreeMap, BTreeSet};

use hangproof_trace::event::Place;

use super::invariants::{Guesser, drop_broken};
use super::join::{join, symbolize, symbols};
use super::wraps::{self, Wrap};
use super::{Hypothesis, Lookahead};
use hangproof_kernel::checker::{Binding, Certificate, Cut, Paths, Run, cover};
use hangproof_kernel::machine::{Context, LoopInvocation, Operation, Rules, State, Stop};
use hangproof_logic::{Assignment, Term};
use hangproof_world::refuse;

const WIDENINGS_PER_CUT: u32 = 24;
/// Fewer samples are taken where they would cost more instructions than this.
const SAMPLING_FUEL: u64 = 300_000;
const INNER_LOOP_LIMIT: usize = 6;
const PATHS_PER_CUT: usize = 64;
/// An inner loop that makes a path longer than this gets a cut of its own.
const PATH_FUEL: u64 = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Revisit,
    Closure,
    Recurrent,
}

/// The number of laps from the hold, and the frames of an inner loop.
type Key = (u64, Vec<Place>);

const ENTRY: Key = (0, Vec::new());

pub struct Graph<'a> {
    invocation: &'a LoopInvocation,
    rules: &'a Rules,
    hypothesis: Hypothesis,
    method: Method,
    pub inner_heads: Vec<Place>,
    drafts: BTreeMap<Key, Draft>,
    /// The cuts whose paths must be run again.
    stale: BTreeSet<Key>,
    guesser: Guesser,
}

#[derive(Default)]
struct Draft {
    state: State,
    constraints: Vec<Term>,
    laps: u64,
    widenings: u32,
    /// States that come to this cut, the earliest first.
    samples: Vec<State>,
    /// The values of the symbols in those, where they are known.
    assignments: Vec<Assignment>,
    operations: Vec<Operation>,
    edges: Vec<(Option<Key>, Vec<Term>, Binding)>,
}

/// One path between two cuts.
pub struct Edge {
    pub from: usize,
    /// None if it leaves the loop.
    pub to: Option<usize>,
    /// The constraints of `from`, then what the path adds.
    pub conditions: Vec<Term>,
    /// For the symbols of `to` that matter.
    pub binding: Binding,
}

impl<'a> Graph<'a> {
    pub fn new(invocation: &'a LoopInvocation, rules: &'a Rules, hypothesis: Hypothesis, method: Method) -> Graph<'a> {
        let (inner_heads, drafts, stale, guesser) = Default::default();
        Graph { invocation, rules, hypothesis, method, inner_heads, drafts, stale, guesser }
    }

    /// The certificate has no ranks yet.
    pub fn close(&mut self, context: &mut Context, lookahead: &mut Lookahead) -> Result<Certificate, Stop> {
        self.start(lookahead);
        while let Some(key) = self.stale.pop_first() {
            self.run_from(context, lookahead, &key)?;
        }
        let cuts = self.drafts.iter().map(|((phase, _), draft)| Cut {
            state: draft.state.clone(),
            constraints: draft.constraints.clone(),
            laps: draft.laps,
            next: self.position(&(self.phase_after(*phase, draft.laps), Vec::new())),
            ranks: Vec::new(),
        });
        Ok(Certificate { cuts: cuts.collect(), inner_heads: self.inner_heads.clone(), ends: false })
    }

    fn start(&mut self, lookahead: &Lookahead) {
        self.drafts = BTreeMap::from([(ENTRY, Draft { state: lookahead.held().clone(), ..Draft::default() })]);
        self.stale = BTreeSet::from([ENTRY]);
        self.guesser = Guesser::default();
    }

    fn position(&self, key: &Key) -> usize {
        self.drafts.range(..key).count()
    }

    fn phase_after(&self, phase: u64, laps: u64) -> u64 {
        let Hypothesis { stem, period } = self.hypothesis;
        if phase + laps == stem + period { stem } else { phase + laps }
    }

    fn run_from(&mut self, context: &mut Context, lookahead: &mut Lookahead, key: &Key) -> Result<(), Stop> {
        let (Hypothesis { stem, period }, phase, is_recurrent) =
            (self.hypothesis, key.0, self.method == Method::Recurrent);
        let later = self.drafts.range((phase + 1, Vec::new())..).next().map(|(&(later, _), _)| later);
        let end =
            if is_recurrent { phase + 1 } else { later.unwrap_or(if phase < stem { stem } else { stem + period }) };
        let (inner_heads, draft) = (self.inner_heads.clone(), self.draft(key));
        let (state, constraints) = (draft.state.clone(), draft.constraints.clone());
        draft.edges.clear();
        let mut paths = Paths::new(self.invocation, self.rules, &state, &constraints, end - phase);
        (paths.stops_after_fork, paths.inner_heads) = (true, &inner_heads);
        let fuel = if is_recurrent { PATH_FUEL } else { u64::MAX };
        while let Some(Run { end, laps, path, places, .. }) = context.rationed(fuel, |context| paths.next(context)).0 {
            let is_long = end == Err(Stop::OutOfFuel) && context.fuel > 0;
            let long_loop = path.recurring_test.filter(|_| is_recurrent).or(is_long.then_some(places));
            // A symbol that had no invariants may have led down a path that no real state takes.
            if long_loop.is_none()
                && self.method != Method::Revisit
                && self.guesser.note_tests(&context.terms, &path.tested)
            {
                return self.guess_again(context);
            }
            if let Some(head) =
                long_loop.or(path.recurring_fork).and_then(|places| self.new_inner_head(context, &places))
            {
                if !is_recurrent || self.inner_heads.len() == INNER_LOOP_LIMIT {
                    refuse!("a loop inside it runs a number of times that keeps changing");
                }
                self.inner_heads.push(head);
                self.start(lookahead);
                return Ok(());
            }
            let draft = self.draft(key);
            draft.laps = laps;
            let unseen: Vec<_> =
                path.operations.into_iter().take(200).filter(|it| !draft.operations.contains(it)).collect();
            draft.operations.extend(unseen);
            if is_recurrent && draft.edges.len() == PATHS_PER_CUT {
                refuse!("the loop has too many paths to follow");
            }
            let state = match end {
                Err(Stop::Exit(..)) if is_recurrent => {
                    draft.edges.push((None, path.conditions, Binding::default()));
                    continue;
                }
                end => end?,
            };
            let target = match &state.point {
                // The laps of a longer stem each have inner cuts of their own.
                Some(point) => (if stem > 1 { phase } else { stem }, point.places.clone()),
                None => (self.phase_after(phase, laps), Vec::new()),
            };
            let binding = self.land(context, lookahead, &target, state, &path.conditions)?;
            if self.stale.contains(key) {
                break;
            }
            self.draft(key).edges.push((Some(target), path.conditions, binding));
        }
        Ok(())
    }

    /// The innermost loop around these frames that has no cut yet.
    fn new_inner_head(&self, context: &mut Context, places: &[Place]) -> Option<Place> {
        let around = context.world.classes.loops_around(places).into_iter();
        let heads = around.filter_map(|(_, method, shape)| {
            Some(method.place(&*context.world.classes.body(&method).ok()?, shape.head))
        });
        heads.take_while(|&head| head != self.invocation.place()).find(|head| !self.inner_heads.contains(head))
    }

    /// The binding is empty if the cut had to change its shape.
    fn land(
        &mut self,
        context: &mut Context,
        lookahead: &mut Lookahead,
        key: &Key,
        state: State,
        conditions: &[Term],
    ) -> Result<Binding, Stop> {
        let covered = match self.drafts.get(key) {
            Some(draft) => cover(context, self.invocation, &self.rules.sharing, &draft.state, &state)?,
            None => return self.open(context, lookahead, key, state).map(|()| Binding::default()),
        };
        let Some(binding) = covered else {
            self.widen(context, key, &state)?;
            if self.method == Method::Recurrent {
                self.draft(key).samples.push(state);
            }
            return self.guess_again(context).map(|()| Binding::default());
        };
        if self.guesser.note_updates(&context.terms, &binding) {
            self.guess_again(context)?;
        } else if drop_broken(context, &mut self.draft(key).constraints, conditions, &binding) {
            self.stale.insert(key.clone());
        }
        Ok(binding)
    }

    fn open(
        &mut self,
        context: &mut Context,
        lookahead: &mut Lookahead,
        key: &Key,
        arrival: State,
    ) -> Result<(), Stop> {
        let (Hypothesis { stem, period }, phase, mut state) = (self.hypothesis, key.0, arrival.clone());
        symbolize(context, self.invocation, &mut state, self.method != Method::Revisit, |_| false)?;
        let samples = if self.method == Method::Recurrent { vec![arrival] } else { Vec::new() };
        self.drafts.insert(key.clone(), Draft { state, samples, ..Draft::default() });
        self.stale.insert(key.clone());
        if self.method == Method::Closure {
            let count = if phase < stem { 1 } else { (SAMPLING_FUEL / lookahead.cost(period).max(1)).clamp(3, 8) };
            for turn in 0..count {
                let sample = lookahead.state_after(context, self.invocation, phase + turn * period)?;
                self.widen(context, key, &sample)?;
                self.draft(key).samples.push(sample);
            }
        }
        self.guess_again(context)
    }

    fn widen(&mut self, context: &mut Context, key: &Key, state: &State) -> Result<(), Stop> {
        let (invocation, rules, wants_symbols) = (self.invocation, self.rules, self.method != Method::Revisit);
        let draft = self.draft(key);
        draft.widenings += 1;
        if draft.widenings > WIDENINGS_PER_CUT {
            refuse!("the objects that it works on keep changing their shape");
        }
        context.fuel = context.fuel.saturating_sub(4 * state.heap.size());
        draft.state = join(context, &rules.summaries, &draft.state, state)?;
        symbolize(context, invocation, &mut draft.state, wants_symbols, |_| true)?;
        self.stale.insert(key.clone());
        Ok(())
    }

    /// Starts the search for invariants afresh, since there is more to say than there was.
    fn guess_again(&mut self, context: &mut Context) -> Result<(), Stop> {
        if self.method == Method::Revisit {
            return Ok(());
        }
        for draft in self.drafts.values_mut() {
            draft.assignments.clear();
            for sample in &draft.samples {
                let binding =
                    cover(context, self.invocation, &self.rules.sharing, &draft.state, sample)?.into_iter().flatten();
                let known = binding.filter_map(|(symbol, value)| Some((symbol, context.terms.known(value)?)));
                draft.assignments.push(known.collect());
            }
            self.guesser.note_samples(&symbols(&draft.state), &draft.assignments);
        }
        for (key, draft) in &mut self.drafts {
            draft.constraints = self.guesser.guess(&mut context.terms, &symbols(&draft.state), &draft.assignments);
            self.stale.insert(key.clone());
        }
        Ok(())
    }

    pub fn edges(&self) -> Vec<Edge> {
        let edges =
            self.drafts.values().enumerate().flat_map(|(from, draft)| draft.edges.iter().map(move |it| (from, it)));
        let edge = |(from, (to, conditions, binding)): (usize, &(Option<Key>, Vec<Term>, Binding))| {
            let mut binding = binding.clone();
            binding.retain(|&symbol, _| self.guesser.matters(symbol));
            Edge { from, to: to.as_ref().map(|to| self.position(to)), conditions: conditions.clone(), binding }
        };
        edges.map(edge).collect()
    }

    pub fn guesser(&self) -> &Guesser {
        &self.guesser
    }

    /// The operations on symbols that tests depend on, which the samples show heading for a wrap. The soonest first.
    pub fn wraps(&self, context: &Context) -> Vec<Wrap> {
        let (terms, mut found) = (&context.terms, Vec::new());
        for (&(phase, _), draft) in self.drafts.range((self.hypothesis.stem, Vec::new())..) {
            let matters =
                |it: &&Operation| terms.symbols([it.left, it.right]).into_iter().all(|it| self.guesser.matters(it));
            let foresee =
                |operation| wraps::foresee(terms, operation, &draft.assignments, phase, self.hypothesis.period);
            found.extend(draft.operations.iter().filter(matters).filter_map(foresee));
        }
        found.sort_by_key(|wrap| wrap.laps);
        let mut places = BTreeSet::new();
        found.retain(|wrap| places.insert(wrap.place));
        found
    }

    fn draft(&mut self, key: &Key) -> &mut Draft {
        self.drafts.get_mut(key).expect("a cut is opened before it is used")
    }
}
