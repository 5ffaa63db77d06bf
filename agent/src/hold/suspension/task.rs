//! What Linux says of one thread of this process.

use std::fs;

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

impl Task {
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
