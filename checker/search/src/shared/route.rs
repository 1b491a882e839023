//! Takes successors to their owners, and puts those that arrive in order.

use std::ops::Range;
use std::sync::Mutex;

use primed_system::{Courier, Inbox, Position, Successors, TransitionSystem, Worker, varint};

use crate::Stop;
use crate::crew::{Hand, Threads};
use crate::explore::Exploration;
use crate::job::Job;
use crate::store::Offspring;
use crate::table::home;

/// In successors that travel, `parent` is counted from the start of the round's stretch, and `generated` from that of
/// the parent's job. Together they give the order in which one process would meet them.
pub(super) struct Router {
    seat: (usize, usize),
    /// The place in the store of the first state that is expanded, and the parent that each stands for. For seeds there
    /// is no list, and the first of a job stands for all.
    pub first: u64,
    pub parents: Option<Vec<u32>>,
    /// One for each thread.
    outboxes: Vec<Mutex<Outbox>>,
}

#[derive(Default)]
struct Outbox {
    /// For each process, with the last parent in them.
    streams: Vec<(Vec<u8>, u32)>,
    own: Successors,
    is_unportable: bool,
}

impl Router {
    pub fn new(seat: (usize, usize), threads: usize, first: u64, parents: Option<Vec<u32>>) -> Self {
        let outbox = |_| Mutex::new(Outbox { streams: vec![Default::default(); seat.1], ..Outbox::default() });
        Self { seat, first, parents, outboxes: (0..threads).map(outbox).collect() }
    }

    /// Gives each thread one of these lists to fill.
    pub fn reuse(&mut self, spare: &mut Vec<Successors>) {
        self.outboxes
            .iter_mut()
            .flat_map(Mutex::get_mut)
            .for_each(|outbox| outbox.own = spare.pop().unwrap_or_default());
    }

    pub fn parent(&self, job: u64, state: u32) -> u32 {
        let first = (job - self.first) as u32;
        self.parents.as_ref().map_or(first, |parents| parents[(first + state) as usize])
    }

    pub fn route_job<W: Worker>(hand: &mut Hand<W>, router: &Self, job: &mut Job<W::Finding>) {
        router.route(hand.number, hand.worker.courier(), &job.offspring.successors, job.first);
    }

    /// The job must not come before any that this thread has routed.
    pub fn route(&self, thread: usize, courier: Option<&mut dyn Courier>, successors: &Successors, job: u64) {
        let Ok(mut outbox) = self.outboxes[thread].lock() else { return };
        let Outbox { streams, own, is_unportable } = &mut *outbox;
        let routed = courier.and_then(|courier| {
            successors.candidates.iter().try_for_each(|candidate| {
                let (state, parent) = (successors.key(candidate), self.parent(job, candidate.parent));
                let owner = home(courier.class(state)?, self.seat.1);
                if owner == self.seat.0 {
                    own.add_from((parent, candidate.generated), state, &[], candidate.action);
                    return Some(());
                }
                let (bytes, last) = &mut streams[owner];
                varint::put(bytes, (parent - std::mem::replace(last, parent)).into());
                varint::put(bytes, candidate.generated);
                varint::put(bytes, candidate.action.into());
                courier.send(owner, state, bytes)
            })
        });
        *is_unportable |= routed.is_none();
    }
}

/// The states that one thread of another process has sent.
struct Stream {
    sender: (usize, usize),
    bytes: Range<usize>,
    inbox: Inbox,
    states: Option<Successors>,
}

fn receive(
    courier: &mut dyn Courier,
    mut bytes: &[u8],
    inbox: &mut Inbox,
    parents: u32,
    mut states: Successors,
) -> Option<Successors> {
    let mut parent = 0u32;
    while !bytes.is_empty() {
        let (step, generated, action) = (varint::take(&mut bytes), varint::take(&mut bytes), varint::take(&mut bytes));
        parent = parent.checked_add(step?.try_into().ok()?).filter(|parent| *parent < parents)?;
        let action = action?.try_into().ok().filter(|action| *action < 1 << 24)?;
        states.add_from((parent, generated?), courier.receive(inbox, &mut bytes)?, &[], action);
    }
    Some(states)
}

/// Adds the successors of some parents, in order and under their keys. Those of one parent are in one list.
fn merge(courier: &mut dyn Courier, lists: &[Successors], parents: &Range<u32>, to: &mut Successors) -> Option<()> {
    let mut runs = vec![(0, 0, 0); parents.len()];
    for (list, successors) in lists.iter().enumerate() {
        let [start, end] =
            [parents.start, parents.end].map(|end| successors.candidates.partition_point(|it| it.parent < end));
        for at in start..end {
            let run = &mut runs[(successors.candidates[at].parent - parents.start) as usize];
            *run = (list as u32, if run.2 == 0 { at as u32 } else { run.1 }, at as u32 + 1);
        }
    }
    runs.into_iter().try_for_each(|(list, start, end)| {
        let successors = &lists[list as usize];
        successors.candidates.get(start as usize..end as usize)?.iter().try_for_each(|candidate| {
            let (key, state) = courier.keyed(successors.key(candidate))?;
            to.add_from((candidate.parent, candidate.generated), key, state, candidate.action);
            Some(())
        })
    })
}

impl<S: TransitionSystem> Exploration<'_, '_, '_, '_, S> {
    /// Sends what has been routed, each parcel with the same head. Gives the heads of all, and the lists that arrive.
    pub(super) fn deliver<H: serde::Serialize + serde::de::DeserializeOwned>(
        &mut self,
        router: &mut Router,
        head: &H,
        (parents, position): (u32, Position),
    ) -> Result<(Vec<H>, Vec<Successors>), Stop> {
        let outboxes: Vec<Outbox> = router.outboxes.drain(..).filter_map(|outbox| outbox.into_inner().ok()).collect();
        if outboxes.iter().any(|outbox| outbox.is_unportable) {
            return Err(Stop::Unportable);
        }
        let parcel = |to: usize| {
            let streams = || outboxes.iter().map(move |outbox| &outbox.streams[to].0);
            let lengths: Vec<usize> = streams().map(Vec::len).collect();
            let mut parcel = postcard::to_stdvec(&(head, lengths)).map_err(|_| Stop::Garbled)?;
            streams().for_each(|stream| parcel.extend_from_slice(stream));
            Ok(parcel)
        };
        let parcels = self.exchange((0..router.seat.1).map(parcel).collect::<Result<_, Stop>>()?)?;

        let (mut heads, mut streams, share) = (Vec::new(), Vec::new(), self.search.share.get_or_insert_default());
        for (process, parcel) in parcels.iter().enumerate() {
            let ((head, lengths), rest) =
                postcard::take_from_bytes::<(H, Vec<usize>)>(parcel).map_err(|_| Stop::Garbled)?;
            let mut end = parcel.len() - rest.len();
            for (thread, length) in lengths.into_iter().enumerate().filter(|(_, length)| *length > 0) {
                let (sender, bytes) = ((process, thread), end..end.saturating_add(length));
                end = bytes.end;
                streams.push(Stream {
                    sender,
                    bytes,
                    inbox: share.inboxes.remove(&sender).unwrap_or_default(),
                    states: share.spare.pop(),
                });
            }
            heads.push(head);
        }
        let (_, streams) = self.crew.work(parcels, streams, move |hand, parcels, stream| {
            hand.worker.begin(position);
            let states = stream.states.take().unwrap_or_default();
            let bytes = parcels[stream.sender.0].get(stream.bytes.clone());
            stream.states =
                bytes.and_then(|bytes| receive(hand.worker.courier()?, bytes, &mut stream.inbox, parents, states));
        });
        let mut lists: Vec<Successors> = outboxes.into_iter().map(|outbox| outbox.own).collect();
        for Stream { sender, inbox, states, .. } in streams {
            share.inboxes.insert(sender, inbox);
            lists.push(states.ok_or(Stop::Garbled)?);
        }
        Ok((heads, lists))
    }

    /// Adds the successors of so many parents to the store.
    pub(super) fn take_in(&mut self, lists: Vec<Successors>, (parents, position): (u32, Position)) -> Result<(), Stop> {
        let (search, total) = (&mut *self.search, lists.iter().map(Successors::len).sum::<usize>());
        let size = parents.div_ceil(total.div_ceil(search.limits.tuning.job_successors / 4).max(1) as u32).max(1);
        let jobs =
            (0..parents).step_by(size as usize).map(|first| (first..parents.min(first.saturating_add(size)), None));
        let shards = search.store.shards;
        let (mut lists, jobs) = self.crew.work(lists, jobs.collect(), move |hand, lists, (parents, done)| {
            let mut offspring = Offspring::default();
            hand.worker.begin(position);
            *done = hand
                .worker
                .courier()
                .and_then(|courier| merge(courier, lists, parents, &mut offspring.successors))
                .map(|()| offspring.sort(shards))
                .map(|()| offspring);
        });
        let mut jobs = jobs.into_iter().map(|(_, done)| done).collect::<Option<Vec<_>>>().ok_or(Stop::Unportable)?;
        lists.iter_mut().for_each(Successors::clear);
        search.share.iter_mut().for_each(|share| share.spare.append(&mut lists));
        // One thread does better with what fits in its cache.
        while !jobs.is_empty() {
            let rest = jobs.split_off(if self.crew.count() == 1 { 1 } else { jobs.len() });
            search.store.add(self.crew, &mut jobs, u64::MAX).map_err(Stop::Disk)?;
            jobs = rest;
        }
        search.store.settle().map_err(Stop::Disk)
    }
}
