//! What a thread waits for, and where that is kept.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::rc::Rc;

use hangproof_kernel::waits::{Kind, pools};
use hangproof_search::waits::{Keeper, Origin};
use hangproof_trace::fact::{Datum, ObjectId};
use hangproof_trace::wait::{Child, Pipe, State};
use hangproof_world::{Location, Method};

use super::WaitExplainer;
use crate::names::{self, Locals, count};
use crate::redact;

impl WaitExplainer<'_> {
    /// Follows "waits for".
    pub(super) fn awaited(&mut self, thread: ObjectId) -> String {
        let (survey, wait) = (self.survey, &self.survey.waits[&thread]);
        let state = survey.moment.thread(thread).map(|it| &it.state);
        let calls = self.calls_in_jdk(thread);
        let call = calls.last().map(|call| format!("{}.{}", names::simple(&call.class), call.name)).unwrap_or_default();
        let class = wait.object.and_then(|object| self.class_name(object)).unwrap_or_else(|| "an object".to_owned());
        if let Some(child) = self.awaited_child(thread) {
            return child_text(child);
        }
        if let Some(peer) = matches!(wait.kind, Kind::Native | Kind::Park).then(|| self.peer(thread)).flatten() {
            return format!("its peer {peer}, in {call}");
        }
        match wait.kind {
            Kind::Monitor => format!("the monitor of {class}{}", self.held_by(thread)),
            Kind::Lock => format!("a ReentrantLock{}", self.held_by(thread)),
            Kind::WriteLock => format!("the write lock of a ReentrantReadWriteLock{}", self.held_by(thread)),
            Kind::ReadLock => format!("the read lock of a ReentrantReadWriteLock{}", self.held_by(thread)),
            Kind::Join if wait.owners.is_empty() => "the end of a thread".to_owned(),
            Kind::Join => format!("the end of {}", self.names(&wait.owners)),
            Kind::Initialiser => {
                let class = if let Some(&State::Initialising { class, .. }) = state {
                    self.world.classes.class(class).ok()
                } else {
                    None
                };
                format!(
                    "{} to initialise {}",
                    self.names(&wait.owners),
                    class.map(|it| it.java_name()).unwrap_or_default()
                )
            }
            _ if calls.iter().any(|call| {
                call.class.name.ends_with("DelayedWorkQueue") || call.class.name.ends_with("DelayScheduler")
            }) && wait.is_timed =>
            {
                "the time of a scheduled task".to_owned()
            }
            _ if call == "Thread.sleep" => "the end of its sleep".to_owned(),
            _ if calls.iter().any(|call| matches!(&*call.name, "getTask" | "awaitWork")) => {
                "a task for its pool".to_owned()
            }
            _ if calls.iter().any(|call| call.class.is("java/util/TimerThread")) => "a task for its Timer".to_owned(),
            Kind::Notification => format!("a notify on {class}"),
            Kind::Latch | Kind::Semaphore => {
                let left = wait
                    .object
                    .and_then(|it| self.number(it, "state"))
                    .map(|it| count(it.max(0) as u64))
                    .unwrap_or_default();
                if wait.kind == Kind::Latch {
                    format!("a CountDownLatch whose count is {left}")
                } else {
                    format!("a Semaphore that has {left} permits")
                }
            }
            Kind::Future => format!(
                "{} to be completed, in {call}",
                with_article(&calls.first().map(|it| names::simple(&it.class)).unwrap_or_default())
            ),
            Kind::Condition | Kind::Queue if call.contains("Queue.") || call.contains("Deque.") => {
                let is_taking = [".take", ".poll"].iter().any(|it| call.contains(it));
                format!(
                    "{} in {call}",
                    if is_taking {
                        "an element"
                    } else if wait.kind == Kind::Queue {
                        "a taker"
                    } else {
                        "room"
                    }
                )
            }
            Kind::Condition if call.starts_with("ConditionObject.") => "a signal to a Condition".to_owned(),
            Kind::StampedLock => "a StampedLock".to_owned(),
            Kind::Park if call.starts_with("LockSupport.") && wait.object.is_some() => format!("an unpark, on {class}"),
            Kind::Park if call.starts_with("LockSupport.") => "an unpark".to_owned(),
            Kind::Native | Kind::None if call.is_empty() => "a native method to return".to_owned(),
            Kind::Native | Kind::None | Kind::Park => format!("{call} to return"),
            _ => format!("other threads, in {call}"),
        }
    }

    /// The newest first.
    pub(super) fn calls_in_jdk(&mut self, thread: ObjectId) -> Vec<Rc<Method>> {
        let frames = self.survey.moment.thread(thread).into_iter().flat_map(|it| &it.stack.frames);
        let calls =
            frames.map_while(|place| self.world.classes.method(place.method).ok().filter(|it| it.class.is_jdk()));
        let mut calls: Vec<_> = calls.collect();
        let is_plumbing = |call: &Rc<Method>| {
            call.name.starts_with("park")
                || call.name.contains("ield")
                || call.name.ends_with("lock") && call.name != "lock"
        };
        let plumbing = calls.iter().take(calls.len().saturating_sub(1)).take_while(|it| is_plumbing(it)).count();
        calls.split_off(plumbing)
    }

    /// For a thread in `Process.waitFor`, it is the one that the JDK's own thread waits for.
    pub(super) fn awaited_child(&mut self, thread: ObjectId) -> Option<Child> {
        let survey = self.survey;
        let child_of = |state: &State| if let State::Native(child) = state { child.clone() } else { None };
        if let Some(child) = child_of(&survey.moment.thread(thread)?.state) {
            return Some(child);
        }
        self.calls_in_jdk(thread).iter().find(|call| call.name == "waitFor")?;
        let process = self.held(thread, |class| class.extends("java/lang/Process") && class.is_jdk())?;
        let pid = self.number(process, "pid")?;
        survey.moment.threads().iter().filter_map(|it| child_of(&it.state)).find(|child| i64::from(child.pid) == pid)
    }

    /// The newest object in its frames of such a class.
    pub(super) fn held(
        &mut self,
        thread: ObjectId,
        is_wanted: impl Fn(&hangproof_world::Class) -> bool,
    ) -> Option<ObjectId> {
        let mut held: Vec<_> = self.survey.holdings.iter().filter(|it| it.thread == thread).collect();
        held.sort_by_key(|it| it.index);
        held.into_iter().map(|it| it.object).find(|&object| self.world.class_of(object).is_ok_and(|it| is_wanted(&it)))
    }

    fn held_by(&mut self, thread: ObjectId) -> String {
        let (survey, wait) = (self.survey, &self.survey.waits[&thread]);
        let Some(&first) = wait.owners.first() else { return String::new() };
        let writer = wait.object.and_then(|lock| self.path(lock, &["exclusiveOwnerThread"]));
        let names = self.names(&wait.owners);
        match wait.kind {
            Kind::WriteLock if wait.owners.contains(&thread) => ", whose read lock it holds itself".to_owned(),
            Kind::WriteLock if writer.is_none() => format!(", whose read lock is held by {names}"),
            Kind::ReadLock if writer.is_none() => format!(", behind {names} in its queue"),
            _ if survey.deadlock.has_ended(first) => format!(" that {names} held when it ended"),
            _ => format!(" that {names} holds"),
        }
    }

    fn class_name(&mut self, object: ObjectId) -> Option<String> {
        Some(match self.world.snapshot.object(object).ok()?.mirrored {
            Some(class) => format!("{}.class", names::simple(&*self.world.classes.class(class).ok()?)),
            None => with_article(&names::simple(&*self.world.class_of(object).ok()?)),
        })
    }

    /// Of a socket or a channel that it uses.
    fn peer(&mut self, thread: ObjectId) -> Option<String> {
        let calls = self.calls_in_jdk(thread);
        calls.iter().find(|call| call.class.name.contains("Socket"))?;
        let (address, port) = match self.held(thread, |class| class.extends("java/net/SocketImpl")) {
            Some(socket) => (self.path(socket, &["address"])?, self.number(socket, "port")?),
            None => {
                let has_socket = |class: &hangproof_world::Class| class.is("java/net/SocketInputStream");
                if let Some(socket) = self.held(thread, has_socket).and_then(|stream| self.path(stream, &["impl"])) {
                    (self.path(socket, &["address"])?, self.number(socket, "port")?)
                } else {
                    let channel = self.held(thread, |class| class.is("sun/nio/ch/SocketChannelImpl"))?;
                    let holder = self.path(channel, &["remoteAddress", "holder"])?;
                    (self.path(holder, &["addr"])?, self.number(holder, "port")?)
                }
            }
        };
        let holder = self.path(address, &["holder"])?;
        let numbers = match self.path(address, &["holder6", "ipaddress"]) {
            Some(bytes) => {
                let byte = |index: usize| match self.world.snapshot.datum(Location::of(bytes, index as u32)) {
                    Ok(Datum::Bits(bits)) => bits as u8,
                    _ => 0,
                };
                Ipv6Addr::from(std::array::from_fn::<u8, 16, _>(byte)).into()
            }
            None => Ipv4Addr::from(self.number(holder, "address")? as u32).into(),
        };
        let host = self.text(holder, "hostName").map(|host| format!(" ({host})")).unwrap_or_default();
        Some(redact::value(SocketAddr::new(numbers, port as u16).to_string()) + &host)
    }

    /// Static fields and queues first, since those are where somebody else would find it.
    pub(super) fn kept(&mut self, thread: ObjectId) -> Option<String> {
        let survey = self.survey;
        let keepers = survey.waits[&thread].object.and_then(|object| survey.keepers.get(&object));
        let is_of_other = |keeper: &&Keeper| matches!(keeper.origin, Origin::Frame(it) if it.thread != thread);
        let keepers = keepers.into_iter().flatten().filter(|_| survey.waits[&thread].kind != Kind::Join);
        let mut keepers: Vec<&Keeper> = keepers.collect();
        keepers.sort_by_key(is_of_other);
        keepers.into_iter().find_map(|keeper| self.route(keeper))
    }

    /// It ends at the first of the JDK's objects, whose insides would tell the user nothing.
    fn route(&mut self, Keeper { origin, steps }: &Keeper) -> Option<String> {
        let root = match *origin {
            Origin::Queue(pool) => {
                let workers = Vec::from_iter(pools::workers(self.world, pool).ok()?);
                return Some(format!("in the queue of the pool whose only workers are {}", self.names(&workers)));
            }
            Origin::Static(class, slot) => {
                let class = self.world.classes.class(class).ok()?;
                format!("static {}.{}", names::simple(&class), class.statics.get(slot as usize)?.name)
            }
            Origin::Frame(holding) => {
                let method = self.world.classes.method(holding.place.method).ok();
                let method = method.filter(|it| !it.class.is_jdk() && !it.class.is_hidden())?;
                let name = Locals::of(self.world, &method).name(holding.slot as usize, holding.place.pc);
                let class = names::simple(&method.class);
                match &*name {
                    "this" => format!("this {class}"),
                    _ if names::is_nameless(&name) => format!("a variable of {class}.{}", method.name),
                    _ => format!("variable {name} of {class}.{}", method.name),
                }
            }
        };
        let (mut fields, mut container) = (Vec::new(), String::new());
        for &(object, slot) in steps {
            let class = self.world.class_of(object).ok()?;
            let field = class
                .slots
                .get(slot as usize)
                .filter(|it| self.world.classes.class(it.reference.owner).is_ok_and(|it| !it.is_jdk()));
            match field.filter(|_| !class.is_hidden()) {
                Some(field) => fields.push(field.name.clone()),
                None => {
                    // The synchroniser itself is named in the line before.
                    let is_container = ["Map", "Queue", "Deque", "List", "Set", "Executor", "Pool", "Reference"];
                    let name = names::simple(&class);
                    if class.element.is_some() || is_container.iter().any(|it| name.contains(it)) {
                        container = format!("the {name} in ");
                    }
                    break;
                }
            }
        }
        let fields = if fields.is_empty() { String::new() } else { format!("{} of ", fields.join(".")) };
        (!(fields.is_empty() && root.starts_with("this "))).then(|| format!("in {container}{fields}{root}"))
    }
}

fn child_text(Child { pid, command, stuck_on }: Child) -> String {
    let state = match stuck_on {
        None => String::new(),
        Some(Pipe { is_full: false, .. }) => ", which waits for input that only this JVM can write".to_owned(),
        Some(Pipe { descriptor, .. }) => {
            let stream = match descriptor {
                1 => "standard output",
                2 => "standard error",
                _ => "output",
            };
            format!(", which has filled the pipe of its {stream} that only this JVM can read")
        }
    };
    format!("the child process {pid} ({}){state}", redact::value(command))
}

fn with_article(name: &str) -> String {
    format!("{} {name}", if name.starts_with(['A', 'E', 'I', 'O', 'U']) { "an" } else { "a" })
}
