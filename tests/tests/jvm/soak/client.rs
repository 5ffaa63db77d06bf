//! Requests to `Server.java`, each with the check of its answer.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use hangproof_tests::{DEADLINE, Jvm};

const MOMENT: Duration = Duration::from_millis(100);
const PACE: Duration = Duration::from_millis(20);
/// One hang in this many needs a heap walk.
const WALKING_SHARE: usize = 3;
/// One request in this many runs for long enough to be checked.
const LONG_SHARE: usize = 1000;
const LONG_COUNT: u64 = 100_000_000;

pub struct Connection<'j> {
    jvm: &'j Jvm,
    stream: BufReader<TcpStream>,
}

impl Connection<'_> {
    pub fn open(jvm: &Jvm, port: u16) -> Connection<'_> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        Connection { jvm, stream: BufReader::new(stream) }
    }

    pub fn begin_hang(&mut self, turn: usize) {
        self.send(&format!("hang {} 0", turn % WALKING_SHARE));
    }

    /// Waits only a moment for it.
    pub fn has_answer(&self) -> bool {
        let stream = self.stream.get_ref();
        stream.set_read_timeout(Some(MOMENT)).unwrap();
        let has_answer = stream.peek(&mut [0]).is_ok();
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        has_answer
    }

    pub fn end_hang(&mut self) {
        assert_eq!(self.receive(), "freed");
    }

    pub fn mix(&mut self, seed: u64, count: u64) {
        assert_eq!(self.ask(&format!("mix {seed} {count}")), (generator_after(seed, count) as i64).to_string());
    }

    pub fn mix_at_random(&mut self, turn: usize, random: &mut Rng) {
        let count = if turn.is_multiple_of(LONG_SHARE) { LONG_COUNT } else { random.u64(..1000) };
        self.mix(random.u64(..1 << 30), count);
        thread::sleep(PACE);
    }

    /// The loaders that are alive, and the bytes of heap in use.
    pub fn census(&mut self) -> (usize, usize) {
        let answer = self.ask("census 0 0");
        let (loaders, heap) = answer.split_once(' ').unwrap();
        (loaders.parse().unwrap(), heap.parse().unwrap())
    }

    fn ask(&mut self, request: &str) -> String {
        self.send(request);
        self.receive()
    }

    fn send(&mut self, request: &str) {
        let outcome = self.stream.get_mut().write_all(format!("{request}\n").as_bytes());
        assert!(outcome.is_ok(), "cannot send {request}: {outcome:?}\n{}", self.jvm.process.output());
    }

    fn receive(&mut self) -> String {
        let mut answer = String::new();
        let outcome = self.stream.read_line(&mut answer);
        assert!(answer.ends_with('\n'), "no answer came: {outcome:?}\n{}", self.jvm.process.output());
        answer.trim_end().to_owned()
    }
}

/// Takes the steps by doubling.
fn generator_after(mut state: u64, mut count: u64) -> u64 {
    let (mut factor, mut addend) = (6364136223846793005_u64, 1442695040888963407_u64);
    while count > 0 {
        if count & 1 == 1 {
            state = state.wrapping_mul(factor).wrapping_add(addend);
        }
        (factor, addend) = (factor.wrapping_mul(factor), addend.wrapping_mul(factor.wrapping_add(1)));
        count >>= 1;
    }
    state
}
