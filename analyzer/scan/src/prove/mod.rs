//! The provers, cheapest and least assuming first. They only propose, and nothing here is trusted.

mod invariants;
mod ranking;
mod recurrence;
mod witness;

use std::collections::BTreeSet;

use hangproof_bytecode::arithmetic::Comparison;
use hangproof_bytecode::flow::Loop;

use super::check::{self, Invariants, Proof};
use super::machine::{Cell, GaveUp, Laps, Machine, Memory, Origin};
use hangproof_logic::Term;

/// How many queries each stage of the search may make.
const QUERIES: u32 = 250;

/// Why nothing was proved.
pub enum Doubt<'a> {
    Unreached,
    OutOfWork,
    /// It has no exit test.
    OnlyThrows,
    /// No ranking function and no hang was found. With the symbol that a lap's tests owe most to chance, if any.
    Undecided(Option<Origin<'a>>),
}

impl From<GaveUp> for Doubt<'_> {
    fn from(_: GaveUp) -> Self {
        Doubt::OutOfWork
    }
}

/// Finds the counters that a loop moves only one way, for the loops around and after it.
pub fn note_drifts<'a>(machine: &mut Machine<'a>, subject: &'a Loop) -> Result<(), GaveUp> {
    begin(machine, Memory::Shared);
    let laps = machine.laps(subject)?;
    for symbol in steering(machine, &laps) {
        if machine.symbols.is_integer(symbol) && changes(machine, &laps, symbol) {
            check::drift(machine, subject, &laps, symbol, Comparison::GreaterOrEqual);
            check::drift(machine, subject, &laps, symbol, Comparison::LessOrEqual);
        }
    }
    Ok(())
}

pub fn prove<'a>(machine: &mut Machine<'a>, subject: &'a Loop) -> Result<Proof<'a>, Doubt<'a>> {
    let mut last = None;
    for memory in [Memory::Shared, Memory::Quiet] {
        begin(machine, memory);
        let laps = machine.laps(subject)?;
        if let Some(proof) = ranking::prove(machine, &laps, &Invariants::default()) {
            return Ok(proof);
        }
        let entries = machine.entries(subject)?;
        if entries.is_empty() {
            return Err(Doubt::Unreached);
        }
        let invariants = invariants::find(machine, &entries, &laps);
        let ranked = (!invariants.conditions().is_empty()).then(|| ranking::prove(machine, &laps, &invariants));
        if let Some(proof) = ranked.flatten().or_else(|| check::no_exit(machine, &laps, &invariants)) {
            return Ok(proof);
        }
        last = Some((entries, laps));
    }
    let (entries, laps) = last.ok_or(Doubt::Unreached)?;
    let was_short = machine.allowance.queries == 0;
    machine.allowance.queries = QUERIES;
    machine.oracle.compares_addresses = true;
    match recurrence::prove(machine, subject, &entries, &laps) {
        Some(proof) => Ok(proof),
        None if !machine.body.has_exit_test(subject) => Err(Doubt::OnlyThrows),
        None if was_short => Err(Doubt::OutOfWork),
        None => Err(Doubt::Undecided(chance(machine, &laps))),
    }
}

fn begin(machine: &mut Machine, memory: Memory) {
    machine.memory = memory;
    machine.has_trusted_memory = false;
    machine.oracle.compares_addresses = false;
    machine.allowance.queries = QUERIES;
}

/// The parts of the state at the head that the tests of a lap depend on: Loopster's slice.
fn steering<'a>(machine: &mut Machine<'a>, laps: &Laps<'a>) -> BTreeSet<Term> {
    let facts: Vec<Term> = laps.again.iter().flat_map(|lap| &lap.facts).copied().collect();
    let mut pending = machine.symbols.behind(&facts);
    let mut found = BTreeSet::new();
    // Two rounds reach what the tested values are computed from. A walk along a list would go on for ever.
    for _ in 0..2 {
        pending.retain(|&symbol| machine.symbols.is_of_head(symbol) && found.insert(symbol));
        let locals =
            pending.iter().filter(|&&symbol| !machine.symbols.is_reference(symbol) && !is_element(machine, symbol));
        let locals: Vec<Term> = locals.copied().collect();
        let images: Vec<Term> = laps.again.iter().filter_map(|lap| machine.values_in(lap, &locals)).flatten().collect();
        pending = machine.symbols.behind(&images);
    }
    found
}

fn is_element(machine: &Machine, symbol: Term) -> bool {
    matches!(machine.symbols.origin(symbol), Origin::Read(address, _) if matches!(address.cell, Cell::Element(_) | Cell::Letter))
}

fn changes<'a>(machine: &mut Machine<'a>, laps: &Laps<'a>, term: Term) -> bool {
    laps.again.iter().any(|lap| machine.value_in(lap, term) != Some(term))
}

/// The distinct tests of the laps that the state at the head decides.
fn guards<'a>(machine: &mut Machine<'a>, laps: &Laps<'a>) -> BTreeSet<Term> {
    laps.again.iter().flat_map(|lap| &lap.facts).copied().filter(|&fact| machine.symbols.is_of_head(fact)).collect()
}

/// What decides the last test before a branch out of the loop, if the machine cannot know it.
fn chance<'a>(machine: &mut Machine<'a>, laps: &Laps<'a>) -> Option<Origin<'a>> {
    let branches = laps.exits.iter().filter(|exit| exit.cause.is_none());
    let tests: Vec<Term> = branches.filter_map(|exit| exit.state.facts.last().copied()).collect();
    let mut origins = machine.symbols.behind(&tests).into_iter().map(|symbol| machine.symbols.origin(symbol));
    origins.find(|origin| matches!(origin, Origin::Result(_) | Origin::Shared(_) | Origin::Float))
}
