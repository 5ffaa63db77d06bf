//! A ring of the program's own nodes that the loop grows or rewires, as one summary node, after Bakhirkin, Berdine and
//! Piterman.
//!
//! The *members* are the nodes of the ring at the hold, and all that are linked in later. Each is of one class, and its
//! link leads to a member. Nothing else is known of any. The machine has a member as an anonymous object whose link is
//! [`Value::Grown`], and refuses a store that would break the rule. The checker sees to it that no member is also used
//! as the real object that it is.

use hangproof_world::{FieldRef, Holder, Location, Refusal, World, refuse};

use super::{Dependency, Fresh, Heap, Machine, Ref, Ring, Stop, Value};

/// So many new nodes may be linked in at once.
const LONGEST_INSERTION: u32 = 8;

impl Ring {
    fn member(&self, world: &mut World) -> Result<Fresh, Refusal> {
        let mut cells = vec![Value::Any; world.classes.class(self.class)?.slots.len()];
        let Some(link) = cells.get_mut(self.link.slot as usize) else { refuse!("the certificate is malformed") };
        *link = Value::Grown;
        let length = Value::Bits(cells.len() as i64);
        Ok(Fresh { class: self.class, length, cells, is_blurred: false, is_anonymous: true })
    }

    fn is_member(&self, fresh: &Fresh) -> bool {
        fresh.class == self.class && fresh.is_anonymous && fresh.cells[self.link.slot as usize] == Value::Grown
    }

    /// Puts a member in place of each of its nodes.
    pub(super) fn enter(&self, world: &mut World, slots: &mut [Value], heap: &mut Heap) -> Result<(), Refusal> {
        for slot in slots.iter_mut().filter(|slot| slot.real().is_some_and(|id| self.nodes.contains(&id))) {
            *slot = heap.add(self.member(world)?).into();
        }
        Ok(())
    }
}

impl<'a> Machine<'a> {
    /// The ring of which this fresh object is a member.
    #[inline]
    pub(super) fn ring_of(&self, index: u32) -> Option<&'a Ring> {
        self.rules.summaries.ring.as_deref().filter(|ring| ring.is_member(&self.heap.fresh[index as usize]))
    }

    pub(super) fn read_member(&mut self, ring: &Ring, field: FieldRef) -> Result<Value, Stop> {
        if field != ring.link {
            return Ok(Value::Any);
        }
        let shared = self.shared_link(ring).map(Dependency::Shared);
        if !self.stays_as_it_is(shared) {
            refuse!("another thread may change the ring that it walks");
        }
        Ok(self.heap.add(ring.member(&mut self.context.world)?).into())
    }

    pub(super) fn write_member(&mut self, ring: &Ring, field: FieldRef, value: Value) -> Result<(), Stop> {
        self.require_writable(None)?;
        if let Some(location) = self.shared_link(ring).filter(|_| field.declared == ring.link.declared) {
            self.publish(location, value)?;
        }
        if field == ring.link { self.link_in(ring, value, LONGEST_INSERTION) } else { Ok(()) }
    }

    /// Whoever reaches any node of a ring reaches them all.
    fn shared_link(&self, ring: &Ring) -> Option<Location> {
        let shared = ring.nodes.iter().find(|&&node| self.rules.sharing.is_shared(Holder::Object(node)));
        shared.map(|&node| Location::of(node, ring.link.slot))
    }

    /// Makes a new node a member, and those behind it.
    fn link_in(&mut self, ring: &Ring, node: Value, most: u32) -> Result<(), Stop> {
        let Value::Object(Ref::Fresh(index)) = node else { refuse!("it may open the ring that it walks") };
        let fresh = self.heap.fresh[index as usize].clone();
        if ring.is_member(&fresh) {
            return Ok(());
        }
        if fresh.class != ring.class || fresh.is_anonymous || most == 0 {
            refuse!("it links something else into the ring that it walks");
        }
        *self.heap.fresh_mut(index) = ring.member(&mut self.context.world)?;
        self.link_in(ring, fresh.cells[ring.link.slot as usize], most - 1)
    }
}
