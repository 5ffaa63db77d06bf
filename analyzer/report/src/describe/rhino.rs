//! The objects of Rhino's scripts.

use hangproof_bytecode::Type;
use hangproof_kernel::machine::Ref;

use super::Viewer;

const SHOWN_PROPERTIES: usize = 3;

pub fn is_rhino(viewer: &mut Viewer, object: Ref, name: &str) -> bool {
    viewer.class(object).is_some_and(|class| class.name.ends_with(name) && class.package().ends_with("javascript"))
}

/// A JavaScript object, by its first plain properties.
pub fn object(viewer: &mut Viewer, object: Ref) -> Option<String> {
    let mut map = is_rhino(viewer, object, "/NativeObject").then(|| viewer.follow(object, "slotMap"))??;
    map = viewer.follow(map, "map").unwrap_or(map);
    let (mut properties, mut next) = (Vec::new(), viewer.follow(map, "firstAdded"));
    for _ in 0..4 * SHOWN_PROPERTIES {
        let Some(slot) = next.filter(|_| properties.len() < SHOWN_PROPERTIES) else { break };
        let name = viewer.follow(slot, "name").and_then(|name| viewer.string(name));
        let value = viewer.field(slot, "value").and_then(|value| viewer.plain(Type::Reference, value));
        properties.extend(name.zip(value).map(|(name, value)| format!("{name}: {value}")));
        next = viewer.follow(slot, "orderedNext");
    }
    Some(format!("{{{}}}", properties.join(", ")))
}
