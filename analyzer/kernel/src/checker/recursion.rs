//! The checker for recursions. It needs no certificate: the machine runs from the held state until the outermost call
//! has ended, on a path that nothing outside the thread decides. That the machine's table of calls does not change that
//! path is argued in `machine/table.rs`.

use hangproof_trace::fact::Datum;
use hangproof_world::{Location, refuse};

use super::{require_same_classes, strings};
use crate::machine::{Context, HeldState, Machine, Notes, Rules, Stop, Value, Work};
use crate::premises::Premises;

/// A proof of `finite`: the call returns or throws, if no other thread interferes.
#[non_exhaustive]
pub struct Ending {
    pub work: Work,
    pub notes: Notes,
}

/// The numbers in `ignored` are taken to be anything, so that counting in them does not make each call another.
pub fn verify_ending(context: &mut Context, start: &HeldState, ignored: &[Location]) -> Result<Ending, Stop> {
    let rules = Rules { must_end: true, ..Premises::undisturbed(context, start)?.rules() };
    let mut state = start.state().clone();
    for &location in ignored {
        if matches!(context.world.snapshot.datum(location)?, Datum::Bits(_)) {
            state.heap.written.insert(location, Value::Any);
        }
    }
    let mut machine = Machine::new(context, start.invocation(), &rules, state);
    let work = machine.run_to_end()?;
    let Machine { heap, notes, .. } = machine;
    if notes.relies_on_frozen || notes.pauses || !notes.written_files.is_empty() {
        refuse!("whether it ends depends on something outside it");
    }
    strings::require_unchanged(&mut context.world, &heap.written_objects().collect())?;
    require_same_classes(context)?;
    if !context.world.is_of_one_moment() {
        refuse!("it reads more than can be copied in the moment for which a working thread is held");
    }
    Ok(Ending { work, notes })
}
