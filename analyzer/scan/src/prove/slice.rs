//! The parts of a loop's state that the provers look at.

use std::collections::BTreeSet;

use hangproof_logic::Term;

use crate::machine::{Cell, Laps, Machine, Origin};

/// The parts of the state at the head that the tests of a lap depend on: Loopster's slice.
pub fn steering<'a>(machine: &mut Machine<'a>, laps: &Laps<'a>) -> BTreeSet<Term> {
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

pub fn is_element(machine: &Machine, symbol: Term) -> bool {
    matches!(machine.symbols.origin(symbol), Origin::Read(address, _) if matches!(address.cell, Cell::Element(_) | Cell::Letter))
}

pub fn changes<'a>(machine: &mut Machine<'a>, laps: &Laps<'a>, term: Term) -> bool {
    laps.again.iter().any(|lap| machine.value_in(lap, term) != Some(term))
}

/// The distinct tests of the laps that the state at the head decides.
pub fn guards<'a>(machine: &mut Machine<'a>, laps: &Laps<'a>) -> BTreeSet<Term> {
    laps.again.iter().flat_map(|lap| &lap.facts).copied().filter(|&fact| machine.symbols.is_of_head(fact)).collect()
}
