//! That the summaries of a certificate are true at the hold. [`Summary`](crate::machine::Summary) says why they stay so.

use hangproof_trace::fact::{Datum, ObjectId};
use hangproof_trace::question::{Contents, Question};
use hangproof_world::{Refusal, World, refuse};
use rustc_hash::FxHashSet;

use crate::machine::{Collection, Rules, Shape};

/// `touched` are the real objects that the machine has read or written. It knows nothing of what the models do to the
/// nodes and arrays of a summarised collection, so none may be among them, nor belong to two collections.
pub fn require_true(world: &mut World, rules: &Rules, touched: &FxHashSet<ObjectId>) -> Result<(), Refusal> {
    if rules.must_end || !rules.anchored.is_empty() {
        refuse!("it keeps changing a large collection, and depends on what the collector frees");
    }
    for (number, summary) in rules.summaries.0.iter().enumerate() {
        let collection = Collection::new(world, summary.collection)?;
        if summary.from > 0 && (collection.shape != Shape::Array || summary.lasting > 0) {
            refuse!("the certificate is malformed");
        }
        let mut outsiders = touched.clone();
        for (_, other) in rules.summaries.0.iter().enumerate().filter(|&(it, _)| it != number) {
            outsiders.extend(Collection::new(world, other.collection)?.storage(world)?);
        }
        let mut outsiders: Vec<ObjectId> = outsiders.into_iter().filter(|&id| may_be_part(world, id)).collect();
        outsiders.sort_unstable();
        let contents = Contents {
            collection: collection.id,
            size: collection.size_at_hold(world)?,
            from: summary.from,
            elements: summary.elements.clone(),
            lasting: summary.lasting as u32,
            outsiders,
        };
        if world.constant(Question::Holds(contents))? != Datum::Bits(1) {
            refuse!("a collection that it keeps changing holds more than the loop was seen to add");
        }
    }
    Ok(())
}

fn may_be_part(world: &mut World, id: ObjectId) -> bool {
    let class = world.snapshot.object(id).map(|object| object.class).and_then(|class| world.classes.class(class));
    let is_node = |name: &str| name.contains("java/util/") && (name.contains("$Node") || name.contains("$Entry"));
    class.map_or(true, |class| class.name == "[Ljava/lang/Object;" || class.lineage().any(|it| is_node(&it.name)))
}
