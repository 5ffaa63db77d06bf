//! What Linux says of one thread of this process.

use std::fs;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use super::structs::{Address, Vm, WORD};

/// The thread's id in the kernel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Task(pub i64);

/// How much a thread has read since it started.
#[derive(Clone, Copy)]
pub struct Reads {
    task: Task,
    bytes: u64,
    pub calls: u64,
}

/// A system call that a thread sleeps in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Call {
    pub number: i64,
    pub arguments: [u64; 6],
}

impl Call {
    /// From the `syscall` file of a thread or process.
    pub fn parse(line: &str) -> Option<Call> {
        let mut words = line.split_whitespace();
        let (number, mut arguments) = (words.next()?.parse().ok()?, [0; 6]);
        for argument in &mut arguments {
            *argument = u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok()?;
        }
        Some(Call { number, arguments })
    }
}

impl Task {
    /// `thread` is the address of a `JavaThread`.
    pub fn of(vm: &Vm, thread: Address) -> Option<Task> {
        let os_thread = vm.get(thread, vm.either("JavaThread::_osthread", "Thread::_osthread")).ok()?;
        Some(Task(vm.number(vm.at(os_thread, "OSThread::_thread_id").ok()?, 4).ok()?))
    }

    pub fn call(self) -> Option<Call> {
        Call::parse(&self.file("syscall")?)
    }

    /// HotSpot's timed waits end at a point in time, which it keeps on the thread's stack.
    pub fn time_left(self, vm: &Vm) -> Option<Duration> {
        let Call { number, arguments: [_, operation, _, end, ..] } = self.call()?;
        let operation = operation as i32;
        if number != libc::SYS_futex || operation & libc::FUTEX_CMD_MASK != libc::FUTEX_WAIT_BITSET || end == 0 {
            return None;
        }
        let clock = if operation & libc::FUTEX_CLOCK_REALTIME != 0 { ClockId::Realtime } else { ClockId::Monotonic };
        let end =
            Duration::from_secs(vm.word(end).ok()?).checked_add(Duration::from_nanos(vm.word(end + WORD).ok()?))?;
        Some(end.saturating_sub(clock_gettime(clock).try_into().ok()?))
    }

    /// Whether it sleeps in the kernel, as opposed to running or waiting for a processor.
    pub fn is_idle(self) -> bool {
        // The name before the state may hold anything.
        self.file("stat").is_some_and(|line| line.rsplit_once(") ").is_some_and(|(_, rest)| rest.starts_with('S')))
    }

    pub fn reads(self) -> Option<Reads> {
        let text = self.file("io")?;
        let number = |label| text.lines().find_map(|line| line.strip_prefix(label)?.parse().ok());
        Some(Reads { task: self, bytes: number("rchar: ")?, calls: number("syscr: ")? })
    }

    fn file(self, name: &str) -> Option<String> {
        let bytes = fs::read(format!("/proc/self/task/{}/{name}", self.0)).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl Reads {
    pub fn got_nothing_since(self, earlier: Reads) -> bool {
        (self.task, self.bytes) == (earlier.task, earlier.bytes)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::sync::mpsc;
    use std::thread;

    use super::*;

    fn current() -> Task {
        Task(fs::read_link("/proc/thread-self").unwrap().file_name().unwrap().to_str().unwrap().parse().unwrap())
    }

    #[test]
    fn tells_a_read_of_the_last_bytes_from_one_at_the_end() {
        let (mut reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(b"x").unwrap();
        drop(writer);
        let ((orders, ordered), (reports, reported)) = (mpsc::channel::<()>(), mpsc::channel());
        thread::spawn(move || {
            let task = current();
            for () in ordered {
                reports.send((task, reader.read(&mut [0]).unwrap())).unwrap();
            }
        });
        let read = || {
            orders.send(()).unwrap();
            let (task, count) = reported.recv().unwrap();
            (count, task.reads().unwrap())
        };
        let ((first, last_bytes), (second, at_end)) = (read(), read());
        assert_eq!((first, second), (1, 0));
        assert!(!last_bytes.got_nothing_since(Reads { bytes: 0, ..last_bytes }));
        assert!(at_end.got_nothing_since(last_bytes) && at_end.calls > last_bytes.calls);
        assert!(!current().is_idle());
    }
}
