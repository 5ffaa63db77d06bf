//! Random events for tests.

use fastrand::Rng;

use crate::event::{Event, Run};
use crate::fact::MethodId;

pub fn random_steps(random: &mut Rng, most: usize) -> Event {
    let pcs = (0..random.usize(..most)).map(|_| random.u16(..)).collect();
    Event::Steps(vec![Run { method: MethodId(random.u32(..1000)), depth: 1, pcs }])
}
