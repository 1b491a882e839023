//! Finds the checkpoints to go on from. They may be of another number of processes, and in other folders on each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use primed_checker::{Network, Refusal, Source, Stop, gather};
use primed_system::Counts;

use crate::checkpoint::{Era, Saved, Seat};

pub enum Unusable {
    /// With the folder that it is about.
    Refused(Refusal, PathBuf),
    Stopped(Stop),
}

impl From<Stop> for Unusable {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

/// The newest levels that all the files of one run have, and those files that this process is to read.
pub struct Resumption {
    pub levels: Vec<Counts>,
    files: Vec<(Seat, Saved)>,
}

impl Resumption {
    /// `None` unless the processes together can see all the files of some run.
    pub fn find(folder: &Path, model: [u8; 32], network: &mut dyn Network) -> Result<Option<Self>, Unusable> {
        let ((own, count), seen) = (network.seat(), gather(network, &Seat::all_in(folder))?);
        // By the run and then by process: who reads the file. That is the process in its place, if it can.
        let mut readers = BTreeMap::<(usize, Era), BTreeMap<usize, usize>>::new();
        for (reader, seats) in seen.iter().enumerate() {
            for (process, processes, era) in seats.iter().filter(|(process, processes, _)| process < processes) {
                let chosen = readers.entry((*processes, *era)).or_default().entry(*process).or_insert(reader);
                *chosen = if reader == process % count { reader } else { *chosen };
            }
        }
        let mut best: Option<Self> = None;
        for ((processes, era), readers) in
            readers.into_iter().filter(|((processes, _), readers)| readers.len() == *processes)
        {
            let open = |process| {
                let seat = Seat { model, process, processes };
                Saved::open(folder, seat, era)
                    .map(|saved| (seat, saved))
                    .map_err(|why| Unusable::Refused(why, seat.folder(folder)))
            };
            let files = readers.into_iter().filter(|(_, reader)| *reader == own).map(|(process, _)| open(process));
            let files = files.collect::<Result<Vec<_>, _>>()?;
            let figures = |(_, saved): &(Seat, Saved)| {
                saved.levels.iter().map(|level| (level.distinct, level.generated)).collect()
            };
            let all: Vec<Vec<Vec<(u64, u64)>>> = gather(network, &files.iter().map(figures).collect())?;
            let levels = all.into_iter().flatten().min_by_key(Vec::len).unwrap_or_default();
            if levels.len() > best.as_ref().map_or(0, |best| best.levels.len()) {
                let counts = |(distinct, generated)| Counts { distinct, generated, ..Counts::default() };
                best = Some(Self { levels: levels.into_iter().map(counts).collect(), files });
            }
        }
        Ok(best)
    }

    /// What the system depended on by each file, with its seat. The first format did not say.
    pub fn inputs(&self) -> impl Iterator<Item = (Seat, Option<&[u8]>)> {
        self.files.iter().map(|(seat, saved)| (*seat, saved.inputs.as_deref()))
    }

    /// A file that is damaged ends early, which the search notices.
    pub fn sources(&mut self) -> Vec<Source<'_>> {
        self.files
            .iter_mut()
            .map(|(_, saved)| Box::new(std::iter::from_fn(|| saved.next_state().ok()?)) as Source)
            .collect()
    }
}
