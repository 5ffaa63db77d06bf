//! A loop can get at a string's array by reflection. If it writes that, the machine no longer knows what the string
//! holds: compiled code takes the old contents for constants, and a stand-in may in truth be that string.

use hangproof_bytecode::Type;
use hangproof_trace::fact::{Datum, ObjectId};
use hangproof_world::{Location, Refusal, World, refuse};
use rustc_hash::FxHashSet;

/// `written` are the real objects that the loop may write. Every string that it reads is in the snapshot by now, with
/// its array, so one that cannot be looked at is none of those.
pub fn require_unchanged(world: &mut World, written: &FxHashSet<ObjectId>) -> Result<(), Refusal> {
    let lengths: FxHashSet<u32> = written.iter().filter_map(|&id| text_length(world, id)).collect();
    if lengths.is_empty() {
        return Ok(());
    }
    for string in world.snapshot.known_objects() {
        let Some(array) = array_of(world, string) else { continue };
        let may_be_alias =
            world.is_stand_in(string) && text_length(world, array).is_some_and(|it| lengths.contains(&it));
        if may_be_alias || written.contains(&array) {
            refuse!("it writes to an array that may hold the text of a string");
        }
    }
    Ok(())
}

/// None for anything but an array of bytes or characters.
fn text_length(world: &mut World, id: ObjectId) -> Option<u32> {
    let (class, length) = world.snapshot.object(id).map(|object| (object.class, object.length)).ok()?;
    matches!(world.classes.class(class).ok()?.element, Some(Type::Byte | Type::Char)).then_some(length)
}

/// None for anything but a string.
fn array_of(world: &mut World, id: ObjectId) -> Option<ObjectId> {
    let class = world.snapshot.object(id).ok()?.class;
    let class = world.classes.class(class).ok().filter(|class| class.is("java/lang/String"))?;
    match world.snapshot.datum(Location::of(id, class.slot("value")?.slot)).ok()? {
        Datum::Object(array) => Some(array),
        _ => None,
    }
}
