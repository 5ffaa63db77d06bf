//! One check, from the first hold to the finding.

pub mod all_paths;
pub mod confirm;
pub mod locate;
mod polling;
mod ruling;
pub mod sampling;
pub mod timing;

use std::rc::Rc;

pub use all_paths::rule_on_all_paths;
pub use ruling::{Evidence, Ruling};
pub use timing::Forecast;

use crate::prove::Lookahead;
use hangproof_kernel::machine::{Context, Subject};
use hangproof_world::Refusal;

/// What a check may spend. Counts rather than times, so that a verdict does not depend on the machine's load.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Instructions to run ahead.
    pub reach: u64,
    /// Steps of the real thread in one survey.
    pub window: u64,
    pub queries: u32,
}

impl Effort {
    /// A loop that is still there at its next check deserves more.
    pub fn after(earlier_checks: u32) -> Effort {
        match earlier_checks {
            0 => Effort { reach: 2_000_000, window: 400_000, queries: 400 },
            1 => Effort { reach: 20_000_000, window: 1_500_000, queries: 800 },
            _ => Effort { reach: 40_000_000, window: 6_000_000, queries: 1_500 },
        }
    }
}

/// A ruling on one loop, from the state in which the thread is held.
pub struct Ruled {
    pub subject: Rc<Subject>,
    pub ahead: Lookahead,
    pub ruling: Ruling,
}

/// Looks for a period. The thread is held at the head of the loop, or suspended inside it.
pub fn rule_on_held(context: &mut Context, subject: &Rc<Subject>, effort: Effort) -> Result<Ruled, Refusal> {
    (context.fuel, context.solver.budget) = (8 * effort.reach, effort.queries);
    let mut ahead = Lookahead::new(all_paths::held_state(context, subject)?);
    let ruling = ruling::rule(context, subject, &mut ahead, effort)?;
    Ok(Ruled { subject: subject.clone(), ahead, ruling })
}
