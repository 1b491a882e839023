//! The other processes, as the search sees them: all give something, and then all have it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::thread::JoinHandle;

use primed_checker::{Network, Stop};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::join::{JoinError, Membership, connect};
use crate::link::{Link, Loss};
use crate::post::{Alarm, Departure, Order, Post};

pub struct Peers {
    seat: (usize, usize),
    orders: Sender<Order>,
    deliveries: Receiver<Option<Vec<Vec<u8>>>>,
    post: JoinHandle<Vec<Departure>>,
    alarm: Arc<Alarm>,
}

impl Peers {
    /// From here on, `interrupt` is set when any process is interrupted or lost.
    pub fn join(membership: &Membership, model: [u8; 32], interrupt: Arc<AtomicBool>) -> Result<Self, JoinError> {
        let (seat, (lost, losses)) = ((membership.process, membership.addresses.len()), channel());
        let link = |(peer, socket): (usize, Option<_>)| {
            socket.map(|socket| Link::new(socket, (peer, seat.0), membership.patience, lost.clone())).transpose()
        };
        let links = connect(membership, model, &interrupt)?.into_iter().enumerate().map(link);
        let links = links.collect::<Result<Vec<_>, _>>().map_err(JoinError::Io)?;
        let ((orders, given), (delivered, deliveries), alarm) = (channel(), channel(), Arc::new(Alarm::new(interrupt)));
        let post = Post { seat, orders: given, deliveries: delivered, losses, alarm: alarm.clone() };
        Ok(Self { seat, orders, deliveries, post: post.start(links).map_err(JoinError::Io)?, alarm })
    }

    /// Whether the search was cut short by another process, and not for a reason of this one's.
    pub fn is_deserted(&self) -> bool {
        self.alarm.is_from_peer()
    }

    fn order(&self, order: Order) {
        // If the post has ended, so have its deliveries.
        drop(self.orders.send(order));
        self.post.thread().unpark();
    }

    /// Leaves, from any point of a search. Returns the conclusion of each process, or how it was lost.
    pub fn part<T: Serialize + DeserializeOwned>(self, conclusion: &T) -> Vec<Result<T, Loss>> {
        self.order(Order::Leave(postcard::to_stdvec(conclusion).unwrap_or_default()));
        let departures = self.post.join().unwrap_or_else(|_| vec![Err(Loss::Garbled); self.seat.1]);
        departures.into_iter().map(|departure| postcard::from_bytes(&departure?).map_err(|_| Loss::Garbled)).collect()
    }
}

impl Network for Peers {
    fn seat(&self) -> (usize, usize) {
        self.seat
    }

    /// The wait is bounded: a process that is alive sends its parcels or leaves, and the link reports any other.
    fn exchange(&mut self, parcels: Vec<Vec<u8>>, meanwhile: &mut dyn FnMut() -> bool) -> Result<Vec<Vec<u8>>, Stop> {
        self.order(Order::Parcels(parcels));
        let delivery = loop {
            match self.deliveries.try_recv() {
                Ok(delivery) => break delivery,
                Err(TryRecvError::Empty) if meanwhile() => {}
                Err(_) => break self.deliveries.recv().ok().flatten(),
            }
        };
        delivery.ok_or_else(|| {
            self.alarm.raise();
            Stop::Interrupted
        })
    }
}
