//! How much work a loop that ends has left. It is an estimate and no part of a proof.
//!
//! The edges of the certificate are run on known values. A loop whose variables move evenly is skipped to just before
//! its exit, and the work of the skipped laps is summed from three of them, which is exact for nests three deep.

use hangproof_trace::event::Place;
use rustc_hash::FxHashMap;

use super::graph::Edge;
use hangproof_kernel::checker::{Certificate, cover};
use hangproof_kernel::machine::{Context, Freedom, LoopInvocation, Machine, Rules, State};
use hangproof_logic::{Assignment, Node, Terms};

/// The most edges that one forecast runs.
const EDGE_LIMIT: u32 = 4_000_000;
/// How many laps of a loop that does not move evenly are run, before their average is taken for its stride.
const UNEVEN_LAPS: u32 = 60_000;
/// Two paths often take turns.
const EVEN_LAPS: u32 = 2;

#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    /// Of the loop itself.
    pub iterations: f64,
    /// Of it and of all loops inside it.
    pub edges: f64,
}

impl std::ops::AddAssign for Work {
    fn add_assign(&mut self, more: Work) {
        self.iterations += more.iterations;
        self.edges += more.edges;
    }
}

/// What is left at one hold.
#[derive(Clone, Copy, Debug)]
pub struct Outlook {
    pub work: Work,
    /// The edges in one of the next laps.
    lap: f64,
}

impl Outlook {
    /// The edges that were run between an earlier hold and this one. The totals are too rough to be subtracted, unless
    /// few laps lie between them.
    pub fn edges_since(self, earlier: Outlook) -> f64 {
        let laps = earlier.work.iterations - self.work.iterations;
        if laps > f64::from(2 * EVEN_LAPS) {
            laps * f64::midpoint(earlier.lap, self.lap)
        } else {
            earlier.work.edges - self.work.edges
        }
    }
}

pub struct Forecaster<'a> {
    certificate: &'a Certificate,
    edges: &'a [Edge],
    /// For each cut, whether each other lies inside its loop.
    contains: Vec<Vec<bool>>,
    /// Kept from one forecast to the next, so that their difference is not noise.
    uneven_strides: FxHashMap<usize, Assignment>,
    budget: u32,
}

/// A cut, or None once the loop is left, and the values of its symbols.
type Position = (Option<usize>, Assignment);

impl<'a> Forecaster<'a> {
    pub fn new(context: &mut Context, certificate: &'a Certificate, edges: &'a [Edge]) -> Forecaster<'a> {
        let places = |cut: usize| certificate.cuts[cut].state.point.as_ref().map_or(&[][..], |point| &point.places[..]);
        let count = certificate.cuts.len();
        let contains =
            (0..count).map(|outer| (0..count).map(|inner| is_inside(context, places(outer), places(inner))).collect());
        Forecaster { certificate, edges, contains: contains.collect(), uneven_strides: FxHashMap::default(), budget: 0 }
    }

    /// `held` is a state of the same invocation, at this hold or a later one.
    pub fn outlook(&mut self, context: &mut Context, invocation: &LoopInvocation, held: &State) -> Option<Outlook> {
        let mut position = self.enter(context, invocation, held)?;
        let mut outlook = Outlook { work: Work::default(), lap: 0.0 };
        self.budget = EDGE_LIMIT;
        while let (Some(cut), values) = position {
            let is_outermost = self.certificate.cuts[cut].state.point.is_none();
            if is_outermost && outlook.lap == 0.0 {
                outlook.lap = self.laps(&context.terms, cut, &values, EVEN_LAPS)?.0.edges / f64::from(EVEN_LAPS);
            }
            let (more, next) = self.finish(&context.terms, cut, values)?;
            outlook.work.edges += more.edges;
            outlook.work.iterations += if is_outermost { more.iterations } else { 0.0 };
            position = next;
        }
        Some(outlook)
    }

    /// Runs on until a cut covers the state, which takes a lap or two where new objects carry it.
    fn enter(&self, context: &mut Context, invocation: &LoopInvocation, held: &State) -> Option<Position> {
        let rules = Rules { freedom: Freedom::All, ..Rules::undisturbed() };
        context.fuel = 1_000_000;
        let mut machine = Machine::new(context, invocation, &rules, held.clone());
        machine.inner_heads = &self.certificate.inner_heads;
        for _ in 0..4 {
            machine.lap().ok()?;
            let state = machine.state();
            for (index, cut) in self.certificate.cuts.iter().enumerate().skip(1) {
                if let Some(binding) = cover(machine.context, invocation, &rules.sharing, &cut.state, &state).ok()? {
                    let known =
                        binding.into_iter().filter_map(|(symbol, it)| Some((symbol, machine.context.terms.known(it)?)));
                    return Some((Some(index), known.collect()));
                }
            }
        }
        None
    }

    /// From the head of a loop to where it is left.
    fn finish(&mut self, terms: &Terms, head: usize, mut values: Assignment) -> Option<(Work, Position)> {
        let (mut work, mut last_stride, mut start, mut laps) = (Work::default(), None, None, 0);
        loop {
            let (done, (cut, after)) = self.laps(terms, head, &values, EVEN_LAPS)?;
            work += done;
            if cut != Some(head) {
                return Some((work, (cut, after)));
            }
            let stride = difference(&after, &values);
            let (first, is_even) = (start.get_or_insert(values), last_stride.as_ref() == Some(&stride));
            laps += EVEN_LAPS;
            if laps == UNEVEN_LAPS {
                self.uneven_strides.entry(head).or_insert_with(|| difference(&after, first));
            }
            values = after;
            // A loop that is uneven may look even for a few laps, so once that is known only the average counts.
            let skip = match self.uneven_strides.get(&head).cloned() {
                Some(average) => self.skip(terms, head, &mut values, &average, UNEVEN_LAPS),
                None if is_even && self.stays_even(terms, head, &values, &stride) => {
                    self.skip(terms, head, &mut values, &stride, EVEN_LAPS)
                }
                None => None,
            };
            if skip.is_none() && laps > 2 * UNEVEN_LAPS && self.strides_to_exit(terms, head, &values, &stride).is_none()
            {
                // Nothing says how far the exit is, and it is not near.
                return None;
            }
            work += skip.unwrap_or_default();
            last_stride = Some(stride);
        }
    }

    /// Tries the stride at a few distances on the way to the exit.
    fn stays_even(&mut self, terms: &Terms, head: usize, values: &Assignment, stride: &Assignment) -> bool {
        let strides = self.strides_to_exit(terms, head, values, stride).unwrap_or(0);
        [1, strides / 3, strides / 2 + 1].into_iter().all(|count| {
            let there = moved(values, stride, count);
            let after = (count < strides).then(|| self.laps(terms, head, &there, EVEN_LAPS)).flatten();
            after.is_some_and(|(_, (cut, after))| cut == Some(head) && difference(&after, &there) == *stride)
        })
    }

    /// Moves on by whole strides of this many laps each, to shortly before the exit.
    fn skip(
        &mut self,
        terms: &Terms,
        head: usize,
        values: &mut Assignment,
        stride: &Assignment,
        laps: u32,
    ) -> Option<Work> {
        let half = (self.strides_to_exit(terms, head, values, stride)? - 2) / 2;
        if half < 1 {
            return None;
        }
        let mut cost = |count| {
            Some(self.laps(terms, head, &moved(values, stride, count), EVEN_LAPS)?.0.edges / f64::from(EVEN_LAPS))
        };
        let (first, middle, last, reach) = (cost(0)?, cost(half)?, cost(2 * half)?, half as f64);
        let mean = middle + (first + last - 2.0 * middle) * (reach + 1.0) / (6.0 * reach);
        let iterations = (2.0 * reach + 1.0) * f64::from(laps);
        *values = moved(values, stride, 2 * half + 1);
        Some(Work { iterations, edges: iterations * mean })
    }

    /// After how many strides the two sides of an exit test first meet.
    fn strides_to_exit(&self, terms: &Terms, head: usize, values: &Assignment, stride: &Assignment) -> Option<i64> {
        let leaves =
            |edge: &&Edge| edge.from == head && edge.to.is_none_or(|to| to != head && !self.contains[head][to]);
        let later = moved(values, stride, 1);
        let strides = self.edges.iter().filter(leaves).filter_map(|edge| {
            let Node::Compare(_, left, right) = terms.node(*edge.conditions.last()?) else { return None };
            let gap = |values| i128::from(terms.evaluate(left, values)) - i128::from(terms.evaluate(right, values));
            i64::try_from(gap(values).checked_div(gap(values) - gap(&later))?).ok().filter(|&strides| strides >= 0)
        });
        strides.min()
    }

    /// Runs this many laps, or fewer if the loop is left.
    fn laps(&mut self, terms: &Terms, head: usize, values: &Assignment, count: u32) -> Option<(Work, Position)> {
        let (mut work, mut position) = (Work::default(), (Some(head), values.clone()));
        for _ in 0..count {
            position = self.take_edge(terms, head, &position.1)?;
            work += Work { iterations: 1.0, edges: 1.0 };
            while let Some(inner) = position.0.filter(|&cut| cut != head && self.contains[head][cut]) {
                let (inside, next) = self.finish(terms, inner, position.1)?;
                (work.edges, position) = (work.edges + inside.edges, next);
            }
            if position.0 != Some(head) {
                break;
            }
        }
        Some((work, position))
    }

    fn take_edge(&mut self, terms: &Terms, from: usize, values: &Assignment) -> Option<Position> {
        self.budget = self.budget.checked_sub(1)?;
        let constraints = self.certificate.cuts[from].constraints.len();
        let is_taken = |edge: &&Edge| {
            edge.from == from && edge.conditions[constraints..].iter().all(|&it| terms.evaluate(it, values) != 0)
        };
        let edge = self.edges.iter().find(is_taken)?;
        Some((edge.to, edge.binding.iter().map(|(&symbol, &term)| (symbol, terms.evaluate(term, values))).collect()))
    }
}

fn difference(after: &Assignment, before: &Assignment) -> Assignment {
    after
        .iter()
        .map(|(&symbol, value)| (symbol, value.wrapping_sub(before.get(&symbol).copied().unwrap_or(0))))
        .collect()
}

fn moved(values: &Assignment, stride: &Assignment, count: i64) -> Assignment {
    let step = |symbol| stride.get(symbol).map_or(0, |step: &i64| step.wrapping_mul(count));
    values.iter().map(|(symbol, value)| (*symbol, value.wrapping_add(step(symbol)))).collect()
}

/// No places stand for the head of the loop itself, which contains every inner loop.
fn is_inside(context: &mut Context, outer: &[Place], inner: &[Place]) -> bool {
    let Some((head, callers)) = outer.split_last() else { return !inner.is_empty() };
    let Some(place) = inner.strip_prefix(callers).and_then(<[Place]>::first) else { return false };
    let around = context.world.classes.loops_around(&[*place]);
    around.iter().any(|(_, method, shape)| {
        context.world.classes.body(method).is_ok_and(|body| method.place(&body, shape.head) == *head)
    })
}
