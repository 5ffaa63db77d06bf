//! Where Rhino's interpreter is in its script, read from the interpreter's own objects. A script that Rhino compiled
//! needs none of this: its class names the script and the lines.

use std::collections::{BTreeMap, BTreeSet};

use hangproof_bytecode::Type;

use super::course::Round;
use super::describe::Viewer;
use super::observe::{Observation, Series};
use hangproof_kernel::machine::{Ref, Value};

const SHOWN_PROPERTIES: usize = 3;
const SHOWN_VARIABLES: u32 = 16;

#[derive(Default)]
pub struct Guest {
    /// The outermost script frame that was seen to run.
    pub frame: Option<GuestFrame>,
}

pub struct GuestFrame {
    depth: i64,
    script: String,
    function: Option<String>,
    caller_line: Option<i64>,
    lines: BTreeSet<i64>,
    /// The values that each variable took, without repeats in a row.
    variables: BTreeMap<String, Series>,
}

fn is_rhino(viewer: &mut Viewer, object: Ref, name: &str) -> bool {
    viewer.class(object).is_some_and(|class| class.name.ends_with(name) && class.package().ends_with("javascript"))
}

/// The operand of the last line marker that the frame passed.
fn line(viewer: &mut Viewer, frame: Ref) -> Option<i64> {
    let (data, at) =
        (viewer.follow(frame, "idata")?, u32::try_from(viewer.field(frame, "pcSourceLineStart")?.bits()?).ok()?);
    let code = viewer.follow(data, "itsICode")?;
    Some((viewer.element(code, at)?.bits()? & 0xff) << 8 | viewer.element(code, at + 1)?.bits()? & 0xff)
}

impl Guest {
    /// Looks at one local of the loop's frame, at the loop head.
    pub fn note(&mut self, viewer: &mut Viewer, value: Value) -> Option<()> {
        let frame = value.object().filter(|&object| is_rhino(viewer, object, "/Interpreter$CallFrame"))?;
        let (data, depth) = (viewer.follow(frame, "idata")?, viewer.field(frame, "frameIndex")?.bits()?);
        if self.frame.as_ref().is_none_or(|known| depth < known.depth) {
            let mut text =
                |name| viewer.follow(data, name).and_then(|it| viewer.string(it)).filter(|text| !text.is_empty());
            let (script, function) = (text("itsSourceFile")?, text("itsName"));
            let caller_line = viewer.follow(frame, "parentFrame").and_then(|parent| line(viewer, parent));
            self.frame = Some(GuestFrame {
                depth,
                script,
                function,
                caller_line,
                lines: BTreeSet::new(),
                variables: BTreeMap::new(),
            });
        }
        let known = self.frame.as_mut().filter(|known| known.depth == depth)?;
        known.lines.extend(line(viewer, frame));
        let (names, stack) = (viewer.follow(data, "argNames")?, viewer.follow(frame, "stack")?);
        for index in 0..viewer.length(names)?.min(SHOWN_VARIABLES) {
            let name = viewer.element(names, index)?.object().and_then(|name| viewer.string(name))?;
            let (series, value) = (known.variables.entry(name).or_default(), viewer.element(stack, index)?);
            if series.last != Some(value) {
                series.add(viewer, value);
            }
        }
        Some(())
    }

    pub fn rings(&self) -> Vec<Round> {
        let variables = self.frame.iter().flat_map(|frame| &frame.variables);
        let rings = variables.filter(|(_, series)| series.distinct.len() > 1).filter_map(|(name, series)| {
            Some(Round::new(name.clone(), series, series.returns_after?, Type::Reference))
        });
        rings.collect()
    }
}

pub fn script(seen: &Observation) -> Option<String> {
    let frame = seen.guest.frame.as_ref()?;
    let lines = match (frame.lines.first()?, frame.lines.last()?) {
        (first, last) if first == last => format!("line {first}"),
        (first, last) => format!("lines {first}-{last}"),
    };
    let function = frame.function.as_ref().map_or_else(String::new, |name| format!(", in function {name}"));
    let caller = frame.caller_line.map_or_else(String::new, |line| format!(", called from line {line}"));
    Some(format!("{} {lines}{function}{caller} (Rhino, interpreted)", frame.script))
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
