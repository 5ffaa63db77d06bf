use hangproof_bytecode::{Kind, access};

use crate::machine::{LoopInvocation, Ref, Shape, State};
use hangproof_world::Refusal;
use hangproof_world::{Holder, Location, World};

/// A place in a [`State`] that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cell {
    Slot(usize),
    Real(Location),
    /// An object and a slot.
    Fresh(u32, u32),
    /// Of a fresh array whose elements are not tracked.
    Length(u32),
}

impl Cell {
    pub fn object(self) -> Option<Ref> {
        match self {
            Cell::Real(Location { holder: Holder::Object(id), .. }) => Some(Ref::Real(id)),
            Cell::Fresh(index, _) => Some(Ref::Fresh(index)),
            _ => None,
        }
    }

    /// None for a cell that can hold no symbol: a slot that is not in use, or a field of an anonymous object. That may be
    /// a real one, and be changed by its other name. Only the JDK's final fields are sure to stay.
    pub fn kind(self, world: &mut World, invocation: &LoopInvocation, state: &State) -> Result<Option<Kind>, Refusal> {
        let (class, slot) = match self {
            Cell::Slot(slot) => return Ok(state.kinds(invocation).get(slot).copied().flatten()),
            Cell::Length(_) => return Ok(Some(Kind::Int)),
            Cell::Real(Location { holder: Holder::Statics(class), slot }) => {
                return Ok(world
                    .classes
                    .class(class)?
                    .statics
                    .get(slot as usize)
                    .map(|field| field.reference.declared.kind()));
            }
            Cell::Real(Location { holder: Holder::Object(id), slot }) => (world.snapshot.object(id)?.class, slot),
            Cell::Fresh(index, slot) => (state.heap.fresh[index as usize].class, slot),
        };
        let class = world.classes.class(class)?;
        if slot as usize >= class.slots.len() && Shape::of(&class).is_some_and(Shape::has_extra_cells) {
            return Ok(Some(Kind::Int));
        }
        let is_settled = class.is_jdk() && class.slots.get(slot as usize).is_some_and(|field| field.has(access::FINAL));
        if self.object().is_some_and(|object| state.heap.is_anonymous(object)) && !is_settled {
            return Ok(None);
        }
        let declared = class.element.or_else(|| Some(class.slots.get(slot as usize)?.reference.declared));
        Ok(declared.map(|declared| declared.kind()))
    }
}
