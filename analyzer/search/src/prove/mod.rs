//! The provers. They only propose certificates, so they may guess freely.
//!
//! The loop is first run ahead on known values, and the hashes of its iterations suggest a period. For each suggestion
//! the revisit prover is tried, then the closure prover, and then the closure prover again without wrap-around.
//! If no period closes, the same is tried on an [`Outline`] of what has grown large. Then [`all_paths`] looks for
//! a recurrent set or a bound.

mod forecast;
mod graph;
mod invariants;
mod join;
mod lookahead;
mod outline;
mod period;
mod ranks;
mod wraps;

use std::collections::BTreeSet;

pub use forecast::Forecaster;
use graph::{Edge, Graph, Method};
use hangproof_trace::event::Place;
pub use lookahead::Lookahead;
pub use outline::Outline;
pub use period::Hypothesis;
pub use wraps::Wrap;

use hangproof_kernel::checker::{Certificate, Cut};
use hangproof_kernel::machine::{Context, LoopInvocation, Rules, State, Stop};

/// How often one attempt may run through its stem and period.
const PASSES_PER_ATTEMPT: u64 = 40;
/// What an attempt may spend besides, on paths that were not seen.
const SPARE_FUEL: u64 = 500_000;

const STEPS_BEFORE_SOLVING: u64 = 100_000;
/// Enough to see the days of a month come round, or those of a year come to an end. The solver is slow on dates.
const LAPS_BEFORE_SOLVING: u64 = 384;
/// The closure prover goes round a period many times. A longer one waits for a later check, since a bound is quicker.
const PERIODS_PER_REACH: u64 = 10;
const UNROLLED_LAPS: u64 = 32;

pub struct Proposal {
    /// None if it goes by no period.
    pub hypothesis: Option<Hypothesis>,
    pub certificate: Certificate,
    /// The operations that it assumes not to wrap, the soonest first.
    pub wraps: Vec<Wrap>,
    /// The paths between its cuts, if it goes by no period.
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug)]
pub enum Failure {
    /// On known values, the run ahead stopped in this iteration, counting from 0.
    Stopped { stop: Stop, lap: u64 },
    /// Nothing repeats in this many iterations.
    Aperiodic(u64),
    /// The iterations repeat a pattern, but one path from it could not be ruled out.
    Open(Stop),
}

impl Proposal {
    /// For a loop that was seen to end within this many laps, on known values.
    pub fn run_to_exit(held: State, laps: u64) -> Proposal {
        let cuts = vec![Cut { state: held, laps, ..Cut::default() }];
        let certificate = Certificate { cuts, inner_heads: Vec::new(), ends: true };
        Proposal { hypothesis: None, certificate, wraps: Vec::new(), edges: Vec::new() }
    }
}

/// Looks for a certificate with every dependency frozen, running ahead by at most `reach` instructions.
pub fn search(
    context: &mut Context,
    invocation: &LoopInvocation,
    lookahead: &mut Lookahead,
    reach: u64,
) -> Result<Proposal, Failure> {
    let (mut tried, mut open, mut laps) = (BTreeSet::new(), None, 6);
    let rules = lookahead.rules.clone();
    loop {
        let stop = lookahead.extend(context, invocation, laps, reach).err();
        if let Some(stop @ (Stop::Exit(..) | Stop::Unseen(_) | Stop::Refused(_))) = stop {
            return Err(if lookahead.has_guessed {
                Failure::Open(stop)
            } else {
                Failure::Stopped { stop, lap: lookahead.laps() }
            });
        }
        // Most loops that are looked at end soon, which is far cheaper to see than to ask the solver about.
        let may_solve = stop.is_some() || (lookahead.steps >= STEPS_BEFORE_SOLVING && laps >= LAPS_BEFORE_SOLVING);
        for hypothesis in
            period::hypotheses(lookahead.signatures()).into_iter().filter(|&it| tried.insert((it, may_solve)))
        {
            let is_affordable = lookahead.cost(hypothesis.period) <= reach / PERIODS_PER_REACH;
            match attempt(context, invocation, &rules, lookahead, hypothesis, may_solve && is_affordable) {
                // A wrap that is within reach is better waited for: the loop may go on after it.
                Ok(proposal)
                    if stop.is_none() && proposal.wraps.iter().any(|wrap| lookahead.cost(wrap.laps) < reach) => {}
                Ok(proposal) => return Ok(proposal),
                Err(stop) => open = Some(stop),
            }
        }
        if stop.is_some() {
            return Err(open.map_or(Failure::Aperiodic(lookahead.laps()), Failure::Open));
        }
        laps += if laps < 1 << 16 { laps } else { laps / 2 };
    }
}

/// Tries the provers on one hypothesis, the cheapest first.
pub fn attempt(
    context: &mut Context,
    invocation: &LoopInvocation,
    rules: &Rules,
    lookahead: &mut Lookahead,
    hypothesis: Hypothesis,
    may_solve: bool,
) -> Result<Proposal, Stop> {
    let fuel = lookahead.cost(hypothesis.stem + hypothesis.period).saturating_mul(PASSES_PER_ATTEMPT) + SPARE_FUEL;
    let mut run = |context: &mut Context, rules: &Rules, method| {
        let mut graph = Graph::new(invocation, rules, hypothesis, method);
        let (result, used) = context.rationed(fuel, |context| graph.close(context, lookahead));
        log::debug!("{method:?} on {hypothesis:?} used {used}: {:?}", result.as_ref().map(|it| it.cuts.len()));
        result.map_err(|stop| (stop, graph.wraps(context)))
    };
    let propose = |certificate, wraps| Proposal { hypothesis: Some(hypothesis), certificate, wraps, edges: Vec::new() };
    match run(context, rules, Method::Revisit) {
        Ok(certificate) => return Ok(propose(certificate, Vec::new())),
        Err((stop, _)) if !may_solve => return Err(stop),
        Err(_) => {}
    }
    let (stop, mut wraps) = match run(context, rules, Method::Closure) {
        Ok(certificate) => return Ok(propose(certificate, Vec::new())),
        Err(failure) => failure,
    };
    let mut without_wraps = |context: &mut Context, wraps: &[Wrap]| {
        let rules = Rules { no_wrap: wraps.iter().map(|wrap| wrap.place).collect(), ..rules.clone() };
        (!wraps.is_empty()).then(|| run(context, &rules, Method::Closure).ok()).flatten()
    };
    let mut certificate = without_wraps(context, &wraps).ok_or(stop)?;
    // Name only the operations that an exit depends on.
    for index in (0..wraps.len()).rev() {
        let fewer = [&wraps[..index], &wraps[index + 1..]].concat();
        if let Some(smaller) = without_wraps(context, &fewer) {
            (certificate, wraps) = (smaller, fewer);
        }
    }
    Ok(propose(certificate, wraps))
}

/// A recurrent set if no path can leave the loop, and else a bound. The thread may be held inside these inner loops.
pub fn all_paths(
    context: &mut Context,
    invocation: &LoopInvocation,
    rules: &Rules,
    lookahead: &mut Lookahead,
    inner_heads: &[Place],
) -> Result<Proposal, Stop> {
    let mut close = |context: &mut Context, hypothesis, inner_heads: &[Place]| {
        let mut graph = Graph::new(invocation, rules, hypothesis, Method::Recurrent);
        graph.inner_heads = inner_heads.to_vec();
        (graph.close(context, lookahead), graph)
    };
    let (mut closed, mut graph) = close(context, Hypothesis::EVERY_LAP, inner_heads);
    // A walk over objects has no one state for all its laps. If its body is slow, a few laps may be all that it has.
    if matches!(closed, Err(Stop::Refused(_))) && !graph.inner_heads.is_empty() {
        (closed, graph) = close(context, Hypothesis { stem: UNROLLED_LAPS, period: 1 }, &graph.inner_heads);
    }
    log::debug!(
        "all paths of {}, {} queries left: {:?}",
        invocation.method,
        context.solver.budget,
        closed.as_ref().map(|it| it.cuts.len())
    );
    let (mut certificate, edges) = (closed?, graph.edges());
    certificate.ends = edges.iter().any(|edge| edge.to.is_none());
    let ranked = ranks::rank(context, &mut certificate, &edges, graph.guesser());
    log::debug!("ranks, {} queries left: {ranked:?}", context.solver.budget);
    ranked?;
    Ok(Proposal { hypothesis: None, certificate, wraps: Vec::new(), edges })
}
