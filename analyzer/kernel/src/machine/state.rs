//! The state at a loop head: the frames from the loop's on, and how the heap differs from that of the hold.

use std::rc::Rc;

use hangproof_bytecode::slots::Slot;
use hangproof_trace::fact::{ClassId, ObjectId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{LoopInvocation, Point, Ref, Value};
use hangproof_world::Refusal;
use hangproof_world::{Holder, Location, World};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// None at the head of the loop itself.
    pub point: Option<Rc<Point>>,
    /// Of each frame the locals, then the operands.
    pub slots: Vec<Value>,
    pub heap: Heap,
}

impl State {
    pub fn kinds<'a>(&'a self, invocation: &'a LoopInvocation) -> &'a [Slot] {
        self.point.as_ref().map_or(&invocation.kinds, |point| &point.kinds)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heap {
    pub written: FxHashMap<Location, Value>,
    /// Real objects whose elements, or fields that are not final, may hold anything.
    pub blurred: FxHashSet<ObjectId>,
    pub fresh: Vec<Rc<Fresh>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fresh {
    pub class: ClassId,
    /// The number of elements or fields.
    pub length: Value,
    /// Empty if the object is blurred.
    pub cells: Vec<Value>,
    /// An array whose elements may hold anything.
    pub is_blurred: bool,
    /// It may in truth be an object that the JVM keeps for reuse, such as a small box.
    pub is_anonymous: bool,
}

impl Heap {
    /// What a real location holds, with no regard to other threads or to blurring.
    #[inline]
    pub fn at(&self, world: &mut World, location: Location) -> Result<Value, Refusal> {
        match self.written.get(&location) {
            Some(&value) => Ok(value),
            None => world.snapshot.datum(location).map(Value::from),
        }
    }

    /// Like [`at`](Self::at), for any object.
    pub fn cell(&self, world: &mut World, object: Ref, slot: u32) -> Result<Value, Refusal> {
        match object {
            Ref::Real(id) => self.at(world, Location { holder: Holder::Object(id), slot }),
            Ref::Fresh(index) => Ok(self.fresh[index as usize].cells.get(slot as usize).copied().unwrap_or(Value::Any)),
        }
    }

    #[inline]
    pub fn class_of(&self, world: &mut World, object: Ref) -> Result<ClassId, Refusal> {
        match object {
            Ref::Real(id) => Ok(world.snapshot.object(id)?.class),
            Ref::Fresh(index) => Ok(self.fresh[index as usize].class),
        }
    }

    #[inline]
    pub fn length_of(&self, world: &mut World, array: Ref) -> Result<Value, Refusal> {
        match array {
            Ref::Real(id) => Ok(Value::Bits(world.snapshot.object(id)?.length.into())),
            Ref::Fresh(index) => Ok(self.fresh[index as usize].length),
        }
    }

    #[inline]
    pub fn is_blurred(&self, holder: Holder) -> bool {
        !self.blurred.is_empty() && matches!(holder, Holder::Object(id) if self.blurred.contains(&id))
    }

    /// The real objects that may differ from what they were at the hold. One may come many times.
    pub fn written_objects(&self) -> impl Iterator<Item = ObjectId> {
        let holders =
            self.written.keys().filter_map(|at| if let Holder::Object(id) = at.holder { Some(id) } else { None });
        holders.chain(self.blurred.iter().copied())
    }

    pub fn is_anonymous(&self, object: Ref) -> bool {
        matches!(object, Ref::Fresh(index) if self.fresh[index as usize].is_anonymous)
    }

    pub fn add(&mut self, fresh: Fresh) -> Ref {
        self.fresh.push(Rc::new(fresh));
        Ref::Fresh(self.fresh.len() as u32 - 1)
    }

    pub fn fresh_mut(&mut self, index: u32) -> &mut Fresh {
        Rc::make_mut(&mut self.fresh[index as usize])
    }

    pub fn blur(&mut self, object: Ref) {
        match object {
            Ref::Real(id) if self.blurred.insert(id) => self.written.retain(|at, _| at.holder != Holder::Object(id)),
            Ref::Real(_) => {}
            Ref::Fresh(index) => {
                let fresh = self.fresh_mut(index);
                (fresh.cells, fresh.is_blurred) = (Vec::new(), true);
            }
        }
    }

    /// Drops the fresh objects that neither the slots nor the real heap lead to, and renumbers the rest.
    pub fn collect(&mut self, slots: &mut [Value]) {
        let mut old: Vec<Result<Rc<Fresh>, u32>> = std::mem::take(&mut self.fresh).into_iter().map(Ok).collect();
        let mut forward = |value: Value, kept: &mut Vec<Rc<Fresh>>| {
            let Value::Object(Ref::Fresh(index)) = value else { return value };
            let entry = &mut old[index as usize];
            let new = entry.as_ref().err().copied().unwrap_or(kept.len() as u32);
            kept.extend(std::mem::replace(entry, Err(new)));
            Ref::Fresh(new).into()
        };
        let mut kept = Vec::new();
        slots.iter_mut().chain(self.written.values_mut()).for_each(|value| *value = forward(*value, &mut kept));
        let mut scanned = 0;
        while scanned < kept.len() {
            for slot in 0..kept[scanned].cells.len() {
                let value = kept[scanned].cells[slot];
                let moved = forward(value, &mut kept);
                if moved != value {
                    Rc::make_mut(&mut kept[scanned]).cells[slot] = moved;
                }
            }
            scanned += 1;
        }
        self.fresh = kept;
    }

    /// A measure of the work of copying or comparing it.
    pub fn size(&self) -> u64 {
        (self.written.len() + self.fresh.iter().map(|fresh| 1 + fresh.cells.len()).sum::<usize>()) as u64
    }
}
