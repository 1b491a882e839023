//! The thread that carries letters, so that a process shows that it is alive however long it evaluates.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, TryRecvError};
use std::time::{Duration, Instant};

use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::{Allocator, Hooks};

use crate::link::{CHANNEL, Letter, Link, Subject};

const PULSE: Duration = Duration::from_millis(100);

/// The flag that ends a search, and who set it first.
pub(crate) struct Alarm {
    interrupt: Arc<AtomicBool>,
    is_from_peer: AtomicBool,
}

impl Alarm {
    pub fn new(interrupt: Arc<AtomicBool>) -> Self {
        Self { interrupt, is_from_peer: false.into() }
    }

    /// Ends the search on account of another process.
    pub fn raise(&self) {
        if !self.interrupt.load(Ordering::SeqCst) {
            self.is_from_peer.store(true, Ordering::SeqCst);
            self.interrupt.store(true, Ordering::SeqCst);
        }
    }

    pub fn is_from_peer(&self) -> bool {
        self.is_from_peer.load(Ordering::SeqCst)
    }

    fn is_own(&self) -> bool {
        self.interrupt.load(Ordering::SeqCst) && !self.is_from_peer()
    }
}

pub(crate) struct Post {
    pub process: usize,
    /// Letters, each with the process that it is for.
    pub outbox: Receiver<(usize, Letter)>,
    /// One for each sender.
    pub inboxes: Vec<Sender<Letter>>,
    pub alarm: Arc<Alarm>,
}

impl Post {
    /// Serves until the outbox is closed, and then waits for the other processes to hang up or fall silent.
    pub fn start(self, links: Vec<Option<Link>>) -> io::Result<std::thread::JoinHandle<()>> {
        let hooks = Hooks::default();
        let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let (builders, guard) = initialize_networking_from_sockets(local, links, self.process, 1, hooks)?;
        std::thread::Builder::new().spawn(move || {
            builders.into_iter().for_each(|builder| self.serve(Allocator::Tcp(builder.build())));
            drop(guard);
        })
    }

    fn serve(&self, mut allocator: Allocator) {
        let (mut pushers, mut puller) = allocator.allocate::<Letter>(CHANNEL);
        let mut has_left = vec![false; pushers.len()];
        let mut pulse = Instant::now();
        loop {
            allocator.receive();
            while let Some(letter) = puller.recv() {
                self.deliver(letter, &mut has_left);
            }
            allocator.events().borrow_mut().clear();
            loop {
                match self.outbox.try_recv() {
                    Ok((to, letter)) => pushers[to].send(letter),
                    Err(TryRecvError::Empty) => break,
                    Err(TryRecvError::Disconnected) => return,
                }
            }
            if pulse.elapsed() >= PULSE {
                let subject = if self.alarm.is_own() { Subject::Failure } else { Subject::Pulse };
                for (_, pusher) in pushers.iter_mut().enumerate().filter(|(to, _)| *to != self.process) {
                    pusher.send(Letter { from: self.process, subject, body: Vec::new() });
                }
                pulse = Instant::now();
            }
            allocator.release();
            std::thread::park_timeout(PULSE.saturating_sub(pulse.elapsed()));
        }
    }

    fn deliver(&self, letter: Letter, has_left: &mut [bool]) {
        if matches!(letter.subject, Subject::Failure | Subject::Lost(_)) && !has_left[letter.from] {
            self.alarm.raise();
        }
        has_left[letter.from] |= letter.subject == Subject::Farewell;
        if !matches!(letter.subject, Subject::Pulse | Subject::Failure) {
            // Nobody reads any more once the search is over.
            drop(self.inboxes[letter.from].send(letter));
        }
    }
}
