//! Gets the agent into a JVM, and its shared memory out.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use hangproof_trace::channel::{AnalyzerEnd, Invitation};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::target::{PATIENCE, Target, path_of, pin, unwritable};
use crate::cli::agent_file::{AGENT, find_agent};

const FOLDER_PREFIX: &str = "hangproof-attach-";
const SOCKET: &str = "socket";
const PRIVATE: u32 = 0o700;

/// Also gives the socket on which the JVM replies when the agent's visit is over.
pub fn load_agent(target: &Target) -> anyhow::Result<(AnalyzerEnd, UnixStream)> {
    // A library is never unloaded, so one that is there is used again.
    let (path, copy) = match target.process.library(AGENT)? {
        Some(loaded) => (Some(name_when_loaded(loaded)), None),
        None if target.is_at_home() => (Some(find_agent()?), None),
        // A failed try would leave a part of the copy mapped, which every later one would take for the agent.
        None if target.is_tmp_noexec() => return Err(cannot_run_from_tmp(target.process.pid)),
        None => (None, Some(fs::read(find_agent()?).context("cannot read the agent")?)),
    };
    let (folder, listener) = target.as_its_user(|| furnish(target, copy).map_err(|error| unwritable(target, error)))?;

    let inside = Path::new("/tmp").join(folder.file_name().unwrap_or_default());
    let (path, socket) = (path.unwrap_or_else(|| inside.join(AGENT)), inside.join(SOCKET));
    let request = [path.as_os_str().as_bytes(), b"true", socket.as_os_str().as_bytes()];
    let joined = target.send("load", request).and_then(|reply| await_agent(target, &listener, reply));
    // The JVM's user may have removed it already.
    let _ = target.as_its_user(|| Ok(fs::remove_dir_all(&folder)?));
    joined
}

/// A copy has been deleted, and the loader knows it only by the name that it was given. Under any other, such as where a
/// linked `/tmp` leads, it would open whatever somebody has put there since.
fn name_when_loaded(mapped: PathBuf) -> PathBuf {
    let folder = mapped.parent().and_then(Path::file_name);
    let copy = folder.filter(|name| name.as_bytes().starts_with(FOLDER_PREFIX.as_bytes()));
    copy.map(|name| Path::new("/tmp").join(name).join(AGENT)).unwrap_or(mapped)
}

/// Makes a folder in the JVM's `/tmp` that only its user can enter, with a socket and perhaps the agent in it.
fn furnish(target: &Target, agent: Option<Vec<u8>>) -> std::io::Result<(PathBuf, UnixListener)> {
    let mut builder = tempfile::Builder::new();
    let folder = builder.prefix(FOLDER_PREFIX).permissions(Permissions::from_mode(PRIVATE)).tempdir_in(target.tmp())?;
    let pinned = pin(folder.path())?;
    if let Some(bytes) = agent {
        File::options()
            .write(true)
            .create_new(true)
            .mode(PRIVATE)
            .open(path_of(&pinned).join(AGENT))?
            .write_all(&bytes)?;
    }
    let listener = UnixListener::bind(path_of(&pinned).join(SOCKET))?;
    Ok((folder.keep(), listener))
}

fn await_agent(
    target: &Target,
    listener: &UnixListener,
    reply: UnixStream,
) -> anyhow::Result<(AnalyzerEnd, UnixStream)> {
    let pid = target.process.pid;
    let mut polled = [PollFd::new(listener, PollFlags::IN), PollFd::new(&reply, PollFlags::IN)];
    if poll(&mut polled, Some(&Timespec { tv_sec: PATIENCE.as_secs() as _, tv_nsec: 0 }))? == 0 {
        bail!("JVM {pid} did not load the agent within {PATIENCE:?}: it may be frozen, or serving another tool");
    }
    if polled[0].revents().is_empty() {
        return Err(refusal(pid, &target.reply(reply)?.1));
    }
    let (socket, _) = listener.accept()?;
    target.require_peer(&socket)?;
    socket.set_read_timeout(Some(PATIENCE))?;
    let joined = Invitation::receive(&socket).and_then(AnalyzerEnd::accept);
    let mut end = joined.map_err(|_| anyhow!("JVM {pid} has the agent of another hangproof release; use that one"))?;
    end.patience = Some(PATIENCE);
    Ok((end, reply))
}

fn refusal(pid: u32, reply: &str) -> anyhow::Error {
    let reply = reply.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    if reply.contains("EnableDynamicAgentLoading") {
        anyhow!("JVM {pid} runs with -XX:-EnableDynamicAgentLoading; start it without that, or with 'hangproof run'")
    } else if reply.contains("failed to map segment") {
        cannot_run_from_tmp(pid)
    } else if reply.is_empty() {
        anyhow!("JVM {pid} ended, or turned this user away")
    } else {
        anyhow!("JVM {pid} could not load the agent: {}", hangproof_analyzer::printable(&reply))
    }
}

fn cannot_run_from_tmp(pid: u32) -> anyhow::Error {
    anyhow!("JVM {pid} may not run code from its /tmp; run hangproof as its user, inside its container")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_copy_is_named_as_it_was_loaded() {
        let name = |mapped: &str| super::name_when_loaded(mapped.into()).display().to_string();
        assert_eq!(name("/var/tmp/hangproof-attach-x/libhangproof.so"), "/tmp/hangproof-attach-x/libhangproof.so");
        assert_eq!(name("/opt/hangproof-1/libhangproof.so"), "/opt/hangproof-1/libhangproof.so");
    }
}
