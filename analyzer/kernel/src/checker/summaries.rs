//! That the summaries of a certificate are true at the hold. [`Summary`](crate::machine::Summary) says why they stay so.

use hangproof_trace::fact::{Datum, ObjectId};
use hangproof_trace::question::{Contents, Question};
use hangproof_world::{Refusal, World, refuse};
use rustc_hash::FxHashSet;

use crate::machine::{Collection, Element, Ring, Rules, Shape};

/// `touched` are the real objects that the machine has read or written. It knows nothing of what the models do to the
/// nodes and arrays of a summarised collection, so none may be among them, nor belong to two collections.
pub fn require_true(world: &mut World, rules: &Rules, touched: &FxHashSet<ObjectId>) -> Result<(), Refusal> {
    if rules.must_end || !rules.anchored.is_empty() {
        refuse!("it keeps changing a large structure, and depends on what the collector frees");
    }
    for (number, summary) in rules.summaries.collections.iter().enumerate() {
        let collection = Collection::new(world, summary.collection)?;
        if summary.from > 0 && (collection.shape != Shape::Array || summary.lasting > 0) {
            refuse!("the certificate is malformed");
        }
        let mut outsiders = touched.clone();
        for (_, other) in rules.summaries.collections.iter().enumerate().filter(|&(it, _)| it != number) {
            outsiders.extend(Collection::new(world, other.collection)?.storage(world)?);
        }
        let mut outsiders: Vec<ObjectId> = outsiders.into_iter().filter(|&id| may_be_part(world, id)).collect();
        outsiders.sort_unstable();
        let contents = Contents {
            collection: collection.id,
            size: collection.size_at_hold(world)?.unwrap_or(u32::MAX),
            from: summary.from,
            elements: summary.elements.clone(),
            lasting: summary.lasting as u32,
            outsiders,
        };
        let has_values = collection.shape.is_map() && !summary.values.contains(&Element::Anything);
        let values = has_values.then(|| Contents { elements: summary.values.clone(), lasting: 0, ..contents.clone() });
        for question in values.map(Question::HoldsValues).into_iter().chain([Question::Holds(contents)]) {
            if world.constant(question)? != Datum::Bits(1) {
                refuse!("a collection that it keeps changing holds more than the loop was seen to add");
            }
        }
    }
    rules.summaries.ring.iter().try_for_each(|ring| require_ring(world, ring, touched))
}

fn require_ring(world: &mut World, ring: &Ring, touched: &FxHashSet<ObjectId>) -> Result<(), Refusal> {
    let class = world.classes.class(ring.class)?;
    // The JVM and the models know more about the fields of the JDK's classes than the ring would say.
    let is_own = class.lineage().all(|it| !it.is_jdk() || it.is("java/lang/Object"));
    if !is_own || class.slots.get(ring.link.slot as usize).is_none_or(|field| field.reference != ring.link) {
        refuse!("the certificate is malformed");
    }
    let mut is_node = |&id: &ObjectId| world.snapshot.object(id).map_or(true, |object| object.class == ring.class);
    let mut outsiders: Vec<ObjectId> = touched.iter().copied().filter(&mut is_node).collect();
    outsiders.sort_unstable();
    for &start in &ring.nodes {
        let question = Question::IsRing { start, slot: ring.link.slot, outsiders: outsiders.clone() };
        if world.snapshot.object(start)?.class != ring.class || world.constant(question)? != Datum::Bits(1) {
            refuse!("the list that it keeps changing is no ring of one class");
        }
    }
    Ok(())
}

fn may_be_part(world: &mut World, id: ObjectId) -> bool {
    let class = world.snapshot.object(id).map(|object| object.class).and_then(|class| world.classes.class(class));
    let is_node = |name: &str| name.contains("java/util/") && (name.contains("$Node") || name.contains("$Entry"));
    let is_part = |name: &str| matches!(name, "[Ljava/lang/Object;" | "java/util/concurrent/atomic/AtomicInteger");
    class.map_or(true, |class| is_part(&class.name) || class.lineage().any(|it| is_node(&it.name)))
}
