//! Where Rhino's interpreter is in its script, read from the interpreter's own objects. A script that Rhino compiled
//! needs none of this: its class names the script and the lines.

use std::collections::{BTreeMap, BTreeSet};

use super::describe::Viewer;
use super::describe::rhino::is_rhino;
use super::series::Series;
use hangproof_kernel::machine::{Ref, Value};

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

    /// The variables that take several values and come back to the first, each with the length of its round.
    pub fn rings(&self) -> impl Iterator<Item = (&String, &Series, u64)> {
        let variables = self.frame.iter().flat_map(|frame| &frame.variables);
        let moving = variables.filter(|(_, series)| series.distinct.len() > 1);
        moving.filter_map(|(name, series)| Some((name, series, series.returns_after?)))
    }
}

pub fn script(guest: &Guest) -> Option<String> {
    let frame = guest.frame.as_ref()?;
    let lines = match (frame.lines.first()?, frame.lines.last()?) {
        (first, last) if first == last => format!("line {first}"),
        (first, last) => format!("lines {first}-{last}"),
    };
    let function = frame.function.as_ref().map_or_else(String::new, |name| format!(", in function {name}"));
    let caller = frame.caller_line.map_or_else(String::new, |line| format!(", called from line {line}"));
    Some(format!("{} {lines}{function}{caller} (Rhino, interpreted)", frame.script))
}
