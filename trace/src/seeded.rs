//! Repeatable random inputs for tests.

use crate::event::{Event, Run};
use crate::fact::MethodId;

pub struct Seeded(pub u64);

impl Seeded {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    pub fn steps(&mut self, most: usize) -> Event {
        let pcs = (0..self.below(most)).map(|_| self.below(1 << 16) as u16).collect();
        Event::Steps(vec![Run { method: MethodId(self.below(1000) as u32), depth: 1, pcs }])
    }
}
