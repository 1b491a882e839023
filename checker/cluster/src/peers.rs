//! The other processes, as the search sees them: all give something, and then all have it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use primed_checker::Stop;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Failure;
use crate::join::{JoinError, Membership, connect};
use crate::link::{Letter, Link, Loss, Subject};
use crate::post::{Alarm, Post};

pub struct Peers {
    process: usize,
    outbox: Sender<(usize, Letter)>,
    inboxes: Vec<Inbox>,
    post: JoinHandle<()>,
    alarm: Arc<Alarm>,
}

struct Inbox {
    letters: Receiver<Letter>,
    /// The sender's farewell, or how it went without one.
    end: Option<Result<Vec<u8>, Loss>>,
}

impl Inbox {
    /// The wait is bounded: a process that is alive sends a parcel or a farewell, and the link reports any other.
    fn parcel(&mut self) -> Option<Vec<u8>> {
        if self.end.is_none() {
            self.end = Some(match self.letters.recv() {
                Ok(Letter { subject: Subject::Parcel, body, .. }) => return Some(body),
                Ok(Letter { subject: Subject::Farewell, body, .. }) => Ok(body),
                Ok(Letter { subject: Subject::Lost(loss), .. }) => Err(loss),
                _ => Err(Loss::Closed),
            });
        }
        None
    }
}

impl Peers {
    /// From here on, `interrupt` is set when any process is interrupted or lost.
    pub fn join(membership: &Membership, model: [u8; 32], interrupt: Arc<AtomicBool>) -> Result<Self, JoinError> {
        let process = membership.process;
        let sockets = connect(membership, model, &interrupt)?.into_iter().enumerate();
        let links = sockets
            .map(|(peer, socket)| {
                socket.map(|socket| Link::new(socket, peer, process, membership.patience)).transpose()
            })
            .collect::<Result<Vec<_>, _>>()
            .map_err(JoinError::Io)?;
        let (senders, inboxes) =
            links.iter().map(|_| channel()).map(|(sender, letters)| (sender, Inbox { letters, end: None })).unzip();
        let ((outbox, outgoing), alarm) = (channel(), Arc::new(Alarm::new(interrupt)));
        let post = Post { process, outbox: outgoing, inboxes: senders, alarm: alarm.clone() };
        Ok(Self { process, outbox, inboxes, post: post.start(links).map_err(JoinError::Io)?, alarm })
    }

    pub(crate) fn process(&self) -> usize {
        self.process
    }

    pub(crate) fn count(&self) -> usize {
        self.inboxes.len()
    }

    /// Whether the search was cut short by another process, and not for a reason of this one's.
    pub fn is_deserted(&self) -> bool {
        self.alarm.is_from_peer()
    }

    fn send(&self, subject: Subject, bodies: &mut [Vec<u8>]) {
        for (to, body) in bodies.iter_mut().enumerate().filter(|(to, _)| *to != self.process) {
            // If the post has ended, so have the inboxes.
            drop(self.outbox.send((to, Letter { from: self.process, subject, body: std::mem::take(body) })));
        }
        self.post.thread().unpark();
    }

    /// Sends each process its parcel, and returns the one from each.
    pub(crate) fn exchange(&mut self, mut parcels: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Failure> {
        self.send(Subject::Parcel, &mut parcels);
        for from in (0..parcels.len()).filter(|from| *from != self.process) {
            parcels[from] = self.inboxes[from].parcel().ok_or_else(|| {
                self.alarm.raise();
                Failure::Stopped(Stop::Interrupted)
            })?;
        }
        Ok(parcels)
    }

    /// What each process gives at this point, in their order.
    pub fn gather<T: Serialize + DeserializeOwned>(&mut self, own: &T) -> Result<Vec<T>, Failure> {
        let own = postcard::to_stdvec(own).map_err(|_| Failure::Garbled)?;
        let all = self.exchange(vec![own; self.count()])?;
        all.iter().map(|bytes| postcard::from_bytes(bytes).map_err(|_| Failure::Garbled)).collect()
    }

    /// Leaves, from any point of a search. Returns the farewell of each process, or how it was lost.
    pub fn part<T: Serialize + DeserializeOwned>(mut self, farewell: &T) -> Vec<Result<T, Loss>> {
        let own = postcard::to_stdvec(farewell).unwrap_or_default();
        self.send(Subject::Farewell, &mut vec![own.clone(); self.count()]);
        self.inboxes[self.process].end = Some(Ok(own));
        let last = |mut inbox: Inbox| {
            while inbox.parcel().is_some() {}
            postcard::from_bytes(&inbox.end.unwrap_or(Err(Loss::Closed))?).map_err(|_| Loss::Garbled)
        };
        let farewells = self.inboxes.into_iter().map(last).collect();
        drop(self.outbox);
        self.post.thread().unpark();
        drop(self.post.join());
        farewells
    }
}
