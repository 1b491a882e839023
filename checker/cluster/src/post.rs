//! The thread that runs the dataflow, so that a process shows that it is alive however long it evaluates.
//!
//! Parcels enter at the time of their turn, and are exchanged to the process that they are for. Once the frontier has
//! passed a turn, no process can send more of it. Notices have a stream of their own, and are read as they come.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, TryRecvError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use timely::WorkerConfig;
use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::{Allocator, Hooks};
use timely::dataflow::operators::{Exchange, Inspect, Probe};
use timely::dataflow::{InputHandleVec, ProbeHandle};
use timely::worker::Worker;

use crate::link::{Link, Loss};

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

/// What the search asks of the post.
pub(crate) enum Order {
    /// One for each process.
    Parcels(Vec<Vec<u8>>),
    Leave(Vec<u8>),
}

#[derive(Clone, Serialize, Deserialize)]
struct Letter<T> {
    to: usize,
    from: usize,
    body: T,
}

#[derive(Clone, Serialize, Deserialize)]
enum Notice {
    /// The sender is still there.
    Pulse,
    Interrupted,
    /// After so many turns, with its conclusion.
    Left(u64, Vec<u8>),
}

/// The conclusion of a process, or how it went without one.
pub(crate) type Departure = Result<Vec<u8>, Loss>;

pub(crate) struct Post {
    pub seat: (usize, usize),
    pub orders: Receiver<Order>,
    /// The parcels of each turn, or `None` if some will never come.
    pub deliveries: Sender<Option<Vec<Vec<u8>>>>,
    pub losses: Receiver<(usize, Loss)>,
    pub alarm: Arc<Alarm>,
}

/// What has come out of the dataflow.
#[derive(Default)]
struct Arrivals {
    parcels: BTreeMap<u64, BTreeMap<usize, Vec<u8>>>,
    notices: Vec<Letter<Notice>>,
}

impl Post {
    /// Serves until every process has left or is lost, and gives how each did.
    pub fn start(self, links: Vec<Option<Link>>) -> io::Result<std::thread::JoinHandle<Vec<Departure>>> {
        let hooks = Hooks::default();
        let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let (builders, guard) = initialize_networking_from_sockets(local, links, self.seat.0, 1, hooks)?;
        std::thread::Builder::new().spawn(move || {
            let worker = |builder: timely::communication::allocator::zero_copy::allocator::TcpBuilder| {
                self.serve(Worker::new(WorkerConfig::default(), Allocator::Tcp(builder.build()), Some(Instant::now())))
            };
            let departures = builders.into_iter().flat_map(worker).collect();
            drop(guard);
            departures
        })
    }

    fn serve(&self, mut worker: Worker) -> Vec<Departure> {
        let (mut parcels, mut notices) =
            (InputHandleVec::<u64, Letter<(u64, ByteBuf)>>::new(), InputHandleVec::<u64, Letter<Notice>>::new());
        let (arrivals, frontier) = (Rc::new(RefCell::new(Arrivals::default())), ProbeHandle::new());
        worker.dataflow(|scope| {
            let (for_parcels, for_notices) = (arrivals.clone(), arrivals.clone());
            let arrive = move |Letter { from, body: (turn, body), .. }: &Letter<(u64, ByteBuf)>| {
                for_parcels.borrow_mut().parcels.entry(*turn).or_default().insert(*from, body.to_vec());
            };
            parcels.to_stream(scope).exchange(|letter| letter.to as u64).inspect(arrive).probe_with(&frontier);
            notices
                .to_stream(scope)
                .exchange(|letter| letter.to as u64)
                .inspect(move |it| for_notices.borrow_mut().notices.push(it.clone()));
        });
        let ((from, count), mut pulse, mut awaited) = (self.seat, Instant::now(), None);
        let mut tell = |notice: Notice| {
            (0..count).for_each(|to| notices.send(Letter { to, from, body: notice.clone() }));
            notices.advance_to(notices.time() + 1);
        };
        // For each process, the turns that it took and how it went.
        let mut gone: Vec<Option<(u64, Departure)>> = vec![None; count];
        while gone.iter().any(Option::is_none) {
            let turn = *parcels.time();
            match self.orders.try_recv() {
                Ok(Order::Parcels(bodies)) => {
                    bodies
                        .into_iter()
                        .enumerate()
                        .for_each(|(to, body)| parcels.send(Letter { to, from, body: (turn, body.into()) }));
                    parcels.advance_to(turn + 1);
                    awaited = Some(turn);
                }
                Ok(Order::Leave(conclusion)) => tell(Notice::Left(turn, conclusion)),
                Err(TryRecvError::Empty) => {}
                Err(TryRecvError::Disconnected) => break,
            }
            if pulse.elapsed() >= PULSE {
                tell(if self.alarm.is_own() { Notice::Interrupted } else { Notice::Pulse });
                pulse = Instant::now();
            }
            // A process hangs up after it has left. What it sent before that is read first.
            let losses: Vec<_> = self.losses.try_iter().collect();
            worker.step_or_park(Some(if losses.is_empty() {
                PULSE.saturating_sub(pulse.elapsed())
            } else {
                Duration::ZERO
            }));
            let mut arrivals = arrivals.borrow_mut();
            for Letter { from: sender, body, .. } in arrivals.notices.drain(..) {
                match (body, gone.get_mut(sender)) {
                    (Notice::Left(turns, conclusion), Some(end)) => *end = Some((turns, Ok(conclusion))),
                    (Notice::Interrupted, Some(None)) if sender != from => self.alarm.raise(),
                    _ => {}
                }
            }
            for (process, loss) in
                losses.into_iter().filter(|(process, _)| gone[*process].is_none()).collect::<Vec<_>>()
            {
                gone[process] = Some((0, Err(loss)));
                self.alarm.raise();
            }
            let is_hopeless = |turn: u64| gone.iter().flatten().any(|(turns, _)| *turns <= turn);
            if let Some(turn) = awaited.take_if(|turn| !frontier.less_equal(turn) || is_hopeless(*turn)) {
                let all = arrivals.parcels.remove(&turn).filter(|all| all.keys().copied().eq(0..count));
                drop(self.deliveries.send(all.map(|all| all.into_values().collect())));
            }
        }
        worker.step();
        gone.into_iter().map(|end| end.map_or(Err(Loss::Closed), |(_, departure)| departure)).collect()
    }
}
