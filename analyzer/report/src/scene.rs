//! Where the thread is, in the user's terms: their own frame with its values, and the test or request that it serves.

mod app;
mod request;

use hangproof_bytecode::{Type, access};
use hangproof_kernel::machine::{Context, Heap, Value};
use hangproof_search::glance::Glance;
use hangproof_trace::event::Stack;
use hangproof_trace::options::Pattern;
use hangproof_world::{Method, Sight, World};

pub use app::own_depth;

use crate::describe::Viewer;
use crate::finding::{Finding, LoopPlace, OwnFrame};
use crate::names::{self, Frame, Locals, listed};
use crate::picture::class_path;

pub const SHOWN_FRAMES: usize = 64;
const SHOWN_VALUES: usize = 4;

/// Names the frames of the finding. With `may_glance` the thread is held once more, for their values.
pub fn show(finding: &mut Finding, context: &mut Context, app: &[Pattern], may_glance: bool, wants_picture: bool) {
    let depth = finding.place.as_ref().map_or(finding.frames.depth, |place| place.depth);
    let is_null_sure = context.hold().keeps_compiled_code();
    show_at(finding, &mut context.world, depth, app, wants_picture, |world, depths| {
        let lowest_depth = *depths.iter().min().filter(|_| may_glance)?;
        Glance::take_in(world, is_null_sure, 0, lowest_depth, Sight::Everything).ok()
    });
}

/// `depth` is that of the frame which the finding is about. `glance` is told the depths whose values are wanted.
pub fn show_at(
    finding: &mut Finding,
    world: &mut World,
    depth: u32,
    app: &[Pattern],
    wants_picture: bool,
    glance: impl FnOnce(&mut World, &[u32]) -> Option<Glance>,
) {
    let stack = std::mem::take(&mut finding.frames);
    let older = (1..=depth).rev().take(SHOWN_FRAMES);
    let frames: Vec<Frame> = older.filter_map(|depth| Frame::at(world, stack.at(depth)?)).collect();
    finding.stack = frames.iter().map(ToString::to_string).collect();
    let (yours, server) = (app::own_depth(world, &stack, depth, app), request::server_depth(world, &stack));
    if yours != Some(depth) {
        let label = match finding.about {
            Some("loop") => "loop",
            Some("wait") if finding.wait_key.is_some() => "waiting",
            _ => "running",
        };
        finding.add_all(label, frames.first().map(|frame| format!("at {frame}")));
    }
    if yours.is_none_or(|yours| yours == depth) {
        let caller = frames.iter().skip(1).find(|frame| !is_plumbing(&frame.method));
        finding.add_all("from", caller.map(|frame| format!("at {frame}")));
    }
    finding.add_all("test", app::test(world, &stack).map(|method| method.to_string()));

    let glance = glance(world, &Vec::from_iter(yours.into_iter().chain(server)));
    // The thread may have gone on to other work.
    let glance = glance.filter(|glance| is_at(&glance.stack, &stack, yours.unwrap_or(depth).min(depth)));
    if let Some((own, frame)) = yours.and_then(|own| Some((own, Frame::at(world, stack.at(own)?)?))) {
        let glance = glance.as_ref().filter(|glance| is_at(&glance.stack, &stack, own));
        // The loop's own variables have lines of their own.
        let values = glance
            .map(|it| values(world, it, own, &frame.method, own != depth, finding.wait_key.is_some()))
            .unwrap_or_default();
        let with = if values.is_empty() { String::new() } else { format!(", with {}", listed(&values, "and")) };
        if wants_picture && (own != depth || finding.picture.is_none()) {
            let class_path = class_path::of(world, &frame.method.class).unwrap_or_default();
            let place = stack.at(own).and_then(|place| LoopPlace::of(world, place, own));
            finding.own_frame = place.map(|place| OwnFrame { place, class_path });
        }
        finding.add("yours", format!("at {frame}{with}"));
    }
    finding.add_all("request", glance.zip(server).and_then(|(glance, depth)| request::line(world, &glance, depth)));
}

fn is_plumbing(method: &Method) -> bool {
    method.class.is_hidden() || method.class.is_jdk() && method.class.package().ends_with("/reflect")
}

/// Whether both have the same method at this depth, called from the same places.
fn is_at(now: &Stack, before: &Stack, depth: u32) -> bool {
    let method = |stack: &Stack| stack.at(depth).map(|place| place.method);
    method(now) == method(before) && (1..depth).all(|depth| now.at(depth) == before.at(depth))
}

/// The arguments, and perhaps the other variables. One that says no more than its class is left out.
fn values(
    world: &mut World,
    glance: &Glance,
    depth: u32,
    method: &Method,
    wants_locals: bool,
    is_wait: bool,
) -> Vec<String> {
    let (known, pc) = (Locals::of(world, method), glance.place(depth).map_or(0, |place| place.pc));
    let mut parameters = vec![None; usize::from(!method.has(access::STATIC))];
    for &declared in &method.signature.parameters {
        parameters.extend(&[Some(declared), None][..declared.kind().slots()]);
    }
    let locals = glance.locals(world, depth);
    let mut viewer = Viewer { world, heap: &Heap::default() };
    let describe = |(slot, value): (usize, Option<Value>)| {
        let declared = match parameters.get(slot) {
            Some(&parameter) => parameter?,
            None => Type::of(&known.variable(slot, pc).filter(|_| wants_locals || is_wait)?.descriptor)?,
        };
        let class = value?.object().and_then(|object| viewer.class(object));
        let text = viewer.with_length(declared, value?);
        // Around a wait most of the JDK's objects are threads, pools and sockets, whose fields are not the user's data.
        let is_machinery = is_wait
            && class.as_ref().is_some_and(|it| it.is_jdk() && it.element.is_none())
            && viewer.plain(declared, value?).is_none();
        let says_nothing = is_machinery
            || text == "?"
            || class.is_some_and(|it| text == names::simple(&it) || method.name == "main" && slot == 0);
        (!says_nothing).then(|| format!("{} = {text}", known.name(slot, pc)))
    };
    locals.into_iter().enumerate().filter_map(describe).take(SHOWN_VALUES).collect()
}
