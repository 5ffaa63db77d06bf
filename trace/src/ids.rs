//! How objects, classes and code are named within one check.

use serde::{Deserialize, Serialize};

/// Ids are dense, count from 0 in the order of first mention, and last for one check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ObjectId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ClassId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MethodId(pub u32);

/// An instruction, by its byte offset. A native frame has the offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub method: MethodId,
    pub pc: u16,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stack {
    /// The number of frames. The oldest frame has depth 1.
    pub depth: u32,
    /// Newest first. The oldest may be left out.
    pub frames: Vec<Place>,
}

impl Stack {
    pub fn at(&self, depth: u32) -> Option<Place> {
        self.frames.get(self.depth.checked_sub(depth)? as usize).copied()
    }
}
