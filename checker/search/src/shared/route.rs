//! Takes successors to their owners, and puts those that arrive in order.

use std::ops::Range;
use std::sync::Mutex;

use primed_system::{Courier, Inbox, Position, Rows, Step, Successors, TransitionSystem, Worker, varint};

use super::in_pieces;
use super::news::MOST_ACTIONS;
use super::owners::Owners;
use crate::Stop;
use crate::crew::Threads;
use crate::explore::Exploration;
use crate::store::Offspring;

/// In successors that travel, `parent` is counted from the start of the round's stretch, and `generated` from that of
/// the parent's job. Together they give the order in which one process would meet them.
pub(crate) struct Router {
    seat: (usize, usize),
    /// A state that has none goes nowhere.
    owners: Owners,
    /// The place in the store of the first state that is expanded, and the parent that each stands for. For seeds and
    /// copies there is no list, and the first of a job stands for all.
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
    /// The places in the present job of the successors for each process.
    places: Vec<Vec<u32>>,
    is_unportable: bool,
}

impl Router {
    pub(super) fn new(
        (seat, owners): ((usize, usize), Owners),
        threads: usize,
        first: u64,
        parents: Option<Vec<u32>>,
    ) -> Self {
        let outbox = |_| {
            let (streams, places) = (vec![Default::default(); seat.1], vec![Vec::new(); seat.1]);
            Mutex::new(Outbox { streams, places, ..Outbox::default() })
        };
        Self { seat, owners, first, parents, outboxes: (0..threads).map(outbox).collect() }
    }

    /// Gives each thread one of these lists to fill.
    pub fn reuse(&mut self, spare: &mut Vec<Successors>) {
        self.outboxes
            .iter_mut()
            .flat_map(Mutex::get_mut)
            .for_each(|outbox| outbox.own = spare.pop().unwrap_or_default());
    }

    #[inline]
    pub fn parent(&self, job: u64, state: u32) -> u32 {
        let first = (job - self.first) as u32;
        self.parents.as_ref().map_or(first, |parents| parents[(first + state) as usize])
    }

    /// The job must not come before any that this thread has routed.
    pub fn route(&self, thread: usize, courier: Option<&mut dyn Courier>, successors: &Successors, job: u64) {
        let Ok(mut outbox) = self.outboxes[thread].lock() else { return };
        outbox.is_unportable |= courier.and_then(|courier| self.fill(&mut outbox, courier, successors, job)).is_none();
    }

    /// A stream gets a block for each job: the number of states, the step to each, and the states.
    fn fill(&self, outbox: &mut Outbox, courier: &mut dyn Courier, successors: &Successors, job: u64) -> Option<()> {
        let (Outbox { streams, own, places, .. }, mut classes) = (outbox, Vec::with_capacity(successors.len()));
        courier.classes(successors, &mut classes)?;
        places.iter_mut().for_each(Vec::clear);
        for (class, place) in classes.iter().zip(0..) {
            self.owners.of(*class).into_iter().for_each(|owner| places[owner].push(place));
        }
        for (to, (places, (bytes, last))) in places.iter().zip(streams).enumerate() {
            let candidates = places.iter().map(|place| &successors.candidates[*place as usize]);
            if to == self.seat.0 {
                candidates.for_each(|it| own.add_again(successors, it, self.parent(job, it.parent)));
            } else if !places.is_empty() {
                let mut states = Rows::default();
                varint::put(bytes, places.len() as u64);
                for candidate in candidates {
                    let parent = self.parent(job, candidate.parent);
                    varint::put(bytes, (parent - std::mem::replace(last, parent)).into());
                    varint::put(bytes, candidate.generated);
                    varint::put(bytes, candidate.action.into());
                    states.push(successors.key(candidate));
                }
                courier.send(to, states.states(), bytes)?;
            }
        }
        Some(())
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
    let (mut parent, mut steps) = (0u32, Vec::new());
    while !bytes.is_empty() {
        for _ in 0..varint::take(&mut bytes)? {
            parent = parent.checked_add(varint::take(&mut bytes)?.try_into().ok()?).filter(|it| *it < parents)?;
            let generated = varint::take(&mut bytes)?;
            let action = varint::take(&mut bytes).filter(|action| *action < MOST_ACTIONS)? as u32;
            steps.push(Step { parent, action, generated });
        }
        let block = courier.receive(inbox, steps.len(), &mut bytes)?;
        steps.drain(..).zip(block.iter()).for_each(|(step, state)| states.add_step(step, state, &[]));
    }
    Some(states)
}

fn with_keys(courier: &mut dyn Courier, states: &Successors) -> Option<Successors> {
    let mut keyed = Successors::default();
    for candidate in &states.candidates {
        let state = states.key(candidate);
        keyed.add_step(candidate.step(), courier.key(state)?, state);
    }
    Some(keyed)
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
    pub(super) fn take_in(
        &mut self,
        mut lists: Vec<Successors>,
        (parents, position): (u32, Position),
    ) -> Result<(), Stop> {
        let (search, total) = (&mut *self.search, lists.iter().map(Successors::len).sum::<usize>());
        let (shards, has_keys, tuning) = (search.store.shards, search.store.storage.has_keys, search.limits.tuning);
        let (mut pieces, mut spare) = (in_pieces(parents, total, &tuning).peekable(), Vec::<Offspring>::new());
        while pieces.peek().is_some() {
            let count = search.job_count(self.crew.count());
            let jobs = pieces.by_ref().take(count).map(|parents| (parents, spare.pop().unwrap_or_default(), Ok(())));
            let done;
            (lists, done) = self.crew.work(lists, jobs.collect(), move |hand, lists, (parents, offspring, result)| {
                hand.successors.merge(lists, parents.clone());
                if !has_keys {
                    return offspring.sort(&hand.successors, shards);
                }
                hand.worker.begin(position);
                let keyed = hand.worker.courier().and_then(|courier| with_keys(courier, &hand.successors));
                *result = keyed.map(|keyed| offspring.sort(&keyed, shards)).ok_or(Stop::Unportable);
            });
            let jobs = done.into_iter().map(|(_, offspring, result)| result.map(|()| offspring));
            let mut jobs = jobs.collect::<Result<_, Stop>>()?;
            search.store.add(self.crew, &mut jobs, u64::MAX).map_err(Stop::Disk)?;
            spare.append(&mut jobs);
        }
        lists.iter_mut().for_each(Successors::clear);
        search.share.iter_mut().for_each(|share| share.spare.append(&mut lists));
        search.store.settle().map_err(Stop::Disk)
    }
}
