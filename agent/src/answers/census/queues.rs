//! The queues, none of which may hold null.

use super::{Census, ELEMENTS_PER_CHECK, require};
use crate::jvm::{Field, Local, Object, Result};

impl<'t> Census<'_, 't> {
    /// The order of its elements does not matter. It tells that it is empty by a null.
    pub(super) fn heap(&mut self, queue: &Object) -> Result<bool> {
        let [elements] = self.fields("java.util.PriorityQueue", ["queue"])?;
        let ((array, length), size) = (self.storage(queue, elements)?, self.contents.size);
        require(size <= length && length > 0)?;
        self.all_in(&array, 0..size.max(1), |census, index, element| {
            require(element.is_some() == (index < size))?;
            Ok(element.is_none() || census.note(element.as_deref())?)
        })
    }

    /// Its first node is empty, and no other.
    pub(super) fn guarded(&mut self, queue: &Object) -> Result<bool> {
        const CLASS: &str = "java.util.concurrent.LinkedBlockingQueue";
        let [head, last, count] = self.fields(CLASS, ["head", "last", "count"])?;
        let [item, next] = self.fields(&format!("{CLASS}$Node"), ["item", "next"])?;
        self.note_part(&*self.follow(queue, count).ok_or("a queue has no count")?)?;
        let mut node = self.first_node(queue, head)?;
        while let Some(following) = self.follow(&node, next) {
            self.note_part(&following)?;
            let element = self.follow(&following, item);
            require(element.is_some())?;
            if !self.note(element.as_deref())? {
                return Ok(false);
            }
            node = following;
        }
        require(self.leads_to(queue, last, Some(&node))).map(|()| true)
    }

    /// Any node may be empty. Its tail is among them, or else on one that has been cut off and leads to itself.
    pub(super) fn chain(&mut self, queue: &Object) -> Result<bool> {
        const CLASS: &str = "java.util.concurrent.ConcurrentLinkedQueue";
        let [head, tail] = self.fields(CLASS, ["head", "tail"])?;
        let [item, next] = self.fields(&format!("{CLASS}$Node"), ["item", "next"])?;
        let (env, tail) = (self.answerer.env, self.first_node(queue, tail)?);
        let (mut upcoming, mut has_tail) =
            (Some(self.first_node(queue, head)?), self.leads_to(&tail, next, Some(&tail)));
        for count in 1..u32::MAX {
            let Some(node) = upcoming else { return require(has_tail).map(|()| true) };
            self.note_part(&node)?;
            require(!self.leads_to(&node, next, Some(&node)))?;
            if let Some(element) = self.follow(&node, item)
                && !self.note(Some(&element))?
            {
                return Ok(false);
            }
            if count.is_multiple_of(ELEMENTS_PER_CHECK) {
                self.hold.ensure_held()?;
            }
            (has_tail, upcoming) = (has_tail || env.is_same(&node, &tail), self.follow(&node, next));
        }
        require(false).map(|()| false)
    }

    fn first_node(&self, queue: &Object, end: Field) -> Result<Local<'t>> {
        let node = self.follow(queue, end).ok_or("a queue has no nodes")?;
        self.note_part(&node).map(|()| node)
    }
}
