//! The HTTP request that a thread of Tomcat or Jetty serves, read from the server's own objects.

use hangproof_kernel::machine::{Heap, Ref};
use hangproof_search::glance::Glance;
use hangproof_trace::event::Stack;
use hangproof_world::World;

use super::app::methods;
use crate::describe::Viewer;
use crate::redact;

/// The methods that have the request at hand, in Tomcat and in Jetty 12.
const SERVERS: [(&str, &str); 2] = [
    ("org/apache/catalina/connector/CoyoteAdapter", "service"),
    ("org/eclipse/jetty/server/internal/HttpChannelState$HandlerInvoker", "run"),
];
const SHOWN_LETTERS: u32 = 120;

pub fn server_depth(world: &mut World, stack: &Stack) -> Option<u32> {
    methods(world, stack).iter().rfind(|(_, it)| SERVERS.contains(&(&it.class.name, &it.name))).map(|frame| frame.0)
}

/// As in `GET /total?customer=bob`.
pub fn line(world: &mut World, glance: &Glance, depth: u32) -> Option<String> {
    let objects: Vec<Ref> = glance.locals(world, depth).into_iter().filter_map(|local| local?.object()).collect();
    let viewer = &mut Viewer { world, heap: &Heap::default() };
    let [method, path, query] =
        objects.into_iter().find_map(|it| of_tomcat(viewer, it).or_else(|| of_jetty(viewer, it)))?;
    let query = query.filter(|query| !query.is_empty()).map(|query| format!("?{query}"));
    Some(format!("{} {}{}", method?, path?, query.unwrap_or_default()))
}

fn of_tomcat(viewer: &mut Viewer, request: Ref) -> Option<[Option<String>; 3]> {
    viewer.class(request).filter(|class| class.name == "org/apache/coyote/Request")?;
    // Newer releases keep the method as a string.
    let method = viewer.follow(request, "method").and_then(|method| viewer.string(method));
    let mut part = |name| viewer.follow(request, name).and_then(|message| message_text(viewer, message));
    Some([method.or_else(|| part("methodMB")), part("uriMB"), part("queryMB")])
}

/// Tomcat makes a string of what it has read only when someone asks for one.
fn message_text(viewer: &mut Viewer, message: Ref) -> Option<String> {
    if let Some(string) = viewer.follow(message, "strValue") {
        return viewer.letters(string, SHOWN_LETTERS);
    }
    let chunk = viewer.follow(message, "byteC")?;
    let (start, end) = (viewer.field(chunk, "start")?.bits()? as u32, viewer.field(chunk, "end")?.bits()? as u32);
    let (buffer, cut) = (viewer.follow(chunk, "buff")?, start.saturating_add(SHOWN_LETTERS));
    let bytes: Option<Vec<u8>> =
        (start..end.min(cut)).map(|at| Some(viewer.element(buffer, at)?.bits()? as u8)).collect();
    let text = String::from_utf8_lossy(&bytes?).into_owned() + if end > cut { "..." } else { "" };
    (start < end).then(|| redact::value(text))
}

fn of_jetty(viewer: &mut Viewer, request: Ref) -> Option<[Option<String>; 3]> {
    let facts = viewer.follow(request, "_metaData")?;
    let uri = viewer.follow(facts, "_uri")?;
    let mut part = |object, name| viewer.follow(object, name).and_then(|string| viewer.letters(string, SHOWN_LETTERS));
    Some([part(facts, "_method"), part(uri, "_path"), part(uri, "_query")])
}
