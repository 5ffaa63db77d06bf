//! What a certificate says of collections and of a ring. `summary` and `ring` keep it true.

use std::rc::Rc;

use hangproof_trace::fact::{ClassId, ObjectId};
pub use hangproof_trace::question::Element;
use hangproof_world::FieldRef;

#[derive(Clone, Debug, PartialEq)]
pub struct Ring {
    pub class: ClassId,
    pub link: FieldRef,
    /// Those in the thread's variables. Following the link from each leads back to it.
    pub nodes: Vec<ObjectId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub collection: ObjectId,
    pub elements: Vec<Element>,
    /// So many of the first elements are lasting. If there is any such kind, the collection holds one at the hold.
    pub lasting: usize,
    /// Nothing is said about the elements of an `ArrayList` before this index.
    pub from: u32,
    /// What the values of a map may be.
    pub values: Vec<Element>,
}

#[derive(Clone, Debug, Default)]
pub struct Summaries {
    pub collections: Rc<[Summary]>,
    pub ring: Option<Rc<Ring>>,
}

/// What a run lacked or did, for the search to improve its summaries by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hint {
    Adds(ObjectId, Element),
    Takes(ObjectId, Element),
    ReadsFrom(ObjectId, u32),
    AddsValue(ObjectId, Element),
    GetsValue(ObjectId),
}

impl Hint {
    pub fn collection(self) -> ObjectId {
        let (Hint::Adds(id, _)
        | Hint::Takes(id, _)
        | Hint::ReadsFrom(id, _)
        | Hint::AddsValue(id, _)
        | Hint::GetsValue(id)) = self;
        id
    }
}
