//! HotSpot's attach protocol, spoken from outside the JVM's namespaces.
//!
//! The JVM can write all over its own file system. So everything there is touched with the rights of the JVM's user,
//! and no path that the JVM could have prepared is ever opened as root.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{panic, thread};

use anyhow::{Context, bail, ensure};
use rustix::fs::{FileType, Mode, OFlags, ResolveFlags, StatVfsMountFlags};
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, sockopt};
use rustix::process::{Pid, PidfdFlags, Signal, geteuid, kill_process, pidfd_open, pidfd_send_signal};

use super::process::Process;
use crate::cli::jvm_flags;

/// A JVM that is collecting garbage, or in a long counted loop, answers late.
pub const PATIENCE: Duration = Duration::from_secs(30);
const LISTENER_PATIENCE: Duration = Duration::from_secs(10);
const OTHER_COMMAND_PATIENCE: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(5);
const REPLY_LIMIT: u64 = 64 << 20;
const ARGUMENTS: usize = 3;

pub struct Target {
    pub process: Process,
    /// Keeps a signal from reaching another process that has taken over the id. Old kernels have none.
    handle: Option<OwnedFd>,
    tmp: OwnedFd,
}

impl Target {
    pub fn open(id: u32) -> anyhow::Result<Target> {
        let pid = Process::find(id)?.pid;
        let handle = Pid::from_raw(pid as i32).and_then(|pid| pidfd_open(pid, PidfdFlags::empty()).ok());
        let process = Process::find(pid)?;
        process.require_jvm()?;
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let tmp =
            rustix::fs::open(process.path("root"), flags, Mode::empty()).and_then(|root| {
                match rustix::fs::openat2(&root, "tmp", flags, Mode::empty(), ResolveFlags::IN_ROOT) {
                    Err(Errno::NOSYS | Errno::PERM) => {
                        rustix::fs::openat(&root, "tmp", flags | OFlags::NOFOLLOW, Mode::empty())
                    }
                    opened => opened,
                }
            });
        Ok(Target { tmp: tmp.with_context(|| format!("cannot open the /tmp of JVM {pid}"))?, process, handle })
    }

    /// The JVM's `/tmp`, as this process reaches it.
    pub fn tmp(&self) -> PathBuf {
        path_of(&self.tmp)
    }

    pub fn is_tmp_noexec(&self) -> bool {
        rustix::fs::fstatvfs(&self.tmp).is_ok_and(|mount| mount.f_flag.contains(StatVfsMountFlags::NOEXEC))
    }

    /// Whether it is this user's, and sees the files that this process sees.
    pub fn is_at_home(&self) -> bool {
        let identity = |path: PathBuf| path.metadata().map(|it| (it.dev(), it.ino())).ok();
        let is_shared = |name| identity(self.process.path(name)) == identity(Path::new("/proc/self").join(name));
        self.process.owner().is_ok_and(|(user, _)| user == geteuid()) && is_shared("root") && is_shared("ns/mnt")
    }

    /// On Linux each thread has rights of its own, and these are given up with the thread.
    pub fn as_its_user<T: Send>(&self, work: impl FnOnce() -> anyhow::Result<T> + Send) -> anyhow::Result<T> {
        let (user, group) = self.process.owner()?;
        let as_user = || {
            if geteuid().is_root() && !user.is_root() {
                rustix::thread::set_thread_groups(&[])
                    .and_then(|()| rustix::thread::set_thread_res_gid(group, group, group))
                    .and_then(|()| rustix::thread::set_thread_res_uid(user, user, user))
                    .with_context(|| format!("cannot act as user {}", user.as_raw()))?;
            }
            work()
        };
        thread::scope(|scope| scope.spawn(as_user).join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
    }

    /// Sends a command. Its reply comes on the socket, once the JVM has carried it out.
    pub fn send(&self, command: &str, arguments: [&[u8]; ARGUMENTS]) -> anyhow::Result<UnixStream> {
        let mut socket = self.connect()?;
        let words = [b"1", command.as_bytes()].into_iter().chain(arguments);
        let request: Vec<u8> = words.flat_map(|word| word.iter().copied().chain([0])).collect();
        socket.write_all(&request).with_context(|| format!("JVM {} turned this user away", self.process.pid))?;
        Ok(socket)
    }

    /// What follows the status in a reply, and whether that says success.
    pub fn reply(&self, socket: UnixStream) -> anyhow::Result<(bool, String)> {
        let mut bytes = Vec::new();
        let outcome = socket.take(REPLY_LIMIT).read_to_end(&mut bytes);
        outcome.with_context(|| format!("JVM {} did not answer", self.process.pid))?;
        let text = String::from_utf8_lossy(&bytes);
        let (status, rest) = text.split_once('\n').unwrap_or((&text, ""));
        Ok((status == "0", rest.to_owned()))
    }

    pub fn require_peer(&self, socket: &UnixStream) -> anyhow::Result<()> {
        let (peer, pid) = (sockopt::socket_peercred(socket)?.pid, self.process.pid);
        ensure!(
            peer.as_raw_nonzero().get() as u32 == pid,
            "another process has taken the place of JVM {pid} in its /tmp"
        );
        Ok(())
    }

    fn connect(&self) -> anyhow::Result<UnixStream> {
        let pid = self.process.inner_pid();
        let (address, trigger) =
            (self.tmp().join(format!(".java_pid{pid}")), self.tmp().join(format!(".attach_pid{pid}")));
        let connect = || self.as_its_user(|| Ok(connect_to(&address).ok()));
        let wait = |patience| {
            let start = Instant::now();
            loop {
                match connect()? {
                    None if start.elapsed() < patience => thread::sleep(POLL_INTERVAL),
                    socket => return anyhow::Ok(socket),
                }
            }
        };
        let mut socket = connect()?;
        if socket.is_none() {
            self.require_attach_mechanism()?;
            self.process.require_signal_handler()?;
            // A JVM that finds this file when it gets SIGQUIT starts to listen.
            let is_second = self.as_its_user(|| match File::create_new(&trigger) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(unwritable(self, error)),
                created => Ok(created.is_err()),
            })?;
            // Another command may be at the same step, and a second signal would make the JVM print its threads.
            socket = if is_second { wait(OTHER_COMMAND_PATIENCE)? } else { connect()? };
            let signalled = if socket.is_none() { self.quit() } else { Ok(()) };
            if socket.is_none() && signalled.is_ok() {
                socket = wait(LISTENER_PATIENCE)?;
            }
            let _ = self.as_its_user(|| Ok(fs::remove_file(&trigger)?));
            signalled.with_context(|| format!("cannot signal JVM {}", self.process.pid))?;
        }
        let Some(socket) = socket else {
            bail!(
                "JVM {} did not open its attach socket within {LISTENER_PATIENCE:?}: it may run with \
                 -XX:+DisableAttachMechanism, or be frozen; a JVM started with 'hangproof run' needs no attaching",
                self.process.pid
            );
        };
        self.require_peer(&socket)?;
        Ok(socket)
    }

    /// Without it, the signal would only make the JVM print its threads. A file of flags may be gone by now, and the
    /// performance counters may be turned off, so both are asked.
    fn require_attach_mechanism(&self) -> anyhow::Result<()> {
        const CAPABILITIES: &[u8] = b"sun.rt.jvmCapabilities\0";
        let counters_deny_it = || {
            let folders = fs::read_dir(self.tmp()).ok()?.flatten();
            let mut folders = folders.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"hsperfdata_"));
            let name = self.process.inner_pid().to_string();
            self.process.library(&name).ok()??;
            let counters = folders.find_map(|it| jvm_flags::read_plain_file(&it.path().join(&name)))?;
            let start = counters.windows(CAPABILITIES.len()).position(|it| it == CAPABILITIES)? + CAPABILITIES.len();
            Some(*counters[start..].iter().find(|&&byte| byte != 0)? == b'0')
        };
        let flags_deny_it = || jvm_flags::is_on(&self.process.flags(), "DisableAttachMechanism");
        ensure!(
            !self.as_its_user(|| Ok(counters_deny_it().unwrap_or_else(flags_deny_it)))?,
            "JVM {} runs with -XX:+DisableAttachMechanism; start it without that, or with 'hangproof run'",
            self.process.pid
        );
        Ok(())
    }

    fn quit(&self) -> Result<(), Errno> {
        match &self.handle {
            Some(handle) => pidfd_send_signal(handle, Signal::QUIT),
            None => kill_process(Pid::from_raw(self.process.pid as i32).ok_or(Errno::SRCH)?, Signal::QUIT),
        }
    }
}

pub fn unwritable(target: &Target, error: io::Error) -> anyhow::Error {
    anyhow::anyhow!("cannot write to the /tmp of JVM {}, as attaching needs: {error}", target.process.pid)
}

/// Holds on to a file, so that it cannot be swapped for a link that leads out of the JVM's file system.
pub fn pin(path: &Path) -> io::Result<OwnedFd> {
    let file = rustix::fs::open(path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?;
    match FileType::from_raw_mode(rustix::fs::fstat(&file)?.st_mode) {
        FileType::Symlink => Err(Errno::LOOP.into()),
        _ => Ok(file),
    }
}

pub fn path_of(file: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// The standard library's `connect` would wait for ever on a listener that accepts nobody.
fn connect_to(path: &Path) -> io::Result<UnixStream> {
    let pinned = pin(path)?;
    let socket = rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
    let socket = UnixStream::from(socket);
    socket.set_write_timeout(Some(PATIENCE))?;
    socket.set_read_timeout(Some(PATIENCE))?;
    rustix::net::connect(&socket, &SocketAddrUnix::new(path_of(&pinned))?)?;
    Ok(socket)
}
