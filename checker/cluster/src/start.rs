//! How a process gets its first states: as its share of the initial ones, or from a checkpoint.

use std::hash::Hasher;

use primed_system::{Counts, Successors, TransitionSystem};

use primed_checker::{Refusal, Search, Stop};

use crate::checkpoint::Saved;
use crate::search::{Level, Lineage, Member};
use crate::{Courier, Failure, owner};

const BATCH: usize = 4096;

impl<S: TransitionSystem, C: Courier> Member<'_, '_, '_, '_, S, C> {
    /// Starts from the newest level that every process has.
    pub fn start(&mut self, initial: &mut Search) -> Result<(), Failure> {
        let saved = self.plan.resume.take();
        let Counts { distinct, generated, .. } = initial.counts();
        let (content, share) = self.divide(initial)?;
        let own = (saved.as_ref().map_or(0, |saved| saved.levels.len()), (distinct, generated, content));
        let all = self.peers.gather(&own)?;
        if all.iter().any(|(_, start)| *start != own.1) {
            return Err(Failure::Diverged);
        }
        let common = all.iter().map(|(levels, _)| *levels).min().unwrap_or(0);
        if let Some(saved) = saved.filter(|_| common > 0) {
            return self.restore(saved, common);
        }
        self.shard.insert(share.iter().map(|(key, extra, _)| (key, extra)))?;
        self.stand_at(vec![Level { distinct, generated }]);
        Ok(())
    }

    /// A hash of all initial states, and those that belong to this process. It notes their lineage.
    fn divide(&mut self, initial: &mut Search) -> Result<(u32, Successors), Failure> {
        let (mut content, mut share) = (crc32fast::Hasher::new(), Successors::default());
        let (mut bytes, mut keyed) = (Vec::new(), Successors::default());
        self.courier.begin(1);
        for number in 0..initial.counts().distinct {
            bytes.clear();
            keyed.clear();
            self.courier.export(&initial.state(number).map_err(Stop::Disk)?, &mut bytes).ok_or(Failure::Unportable)?;
            self.courier.import(&bytes, &mut keyed).ok_or(Failure::Unportable)?;
            content.write(&bytes);
            for (key, extra, action) in keyed.iter() {
                if owner(self.courier, key, extra, self.peers.count())? == self.peers.process() {
                    share.add(key, extra, action);
                    self.lineage.push(Lineage { number, parent: 0 });
                }
            }
        }
        Ok((content.finalize(), share))
    }

    /// States are only ever added, so a checkpoint holds every earlier level too.
    fn restore(&mut self, mut saved: Saved, levels: usize) -> Result<(), Failure> {
        let (mut batch, levels) = (Successors::default(), saved.levels[..levels].to_vec());
        let mut next = saved.next_state()?;
        self.lineage.clear();
        for (level, depth) in levels.iter().zip(1..) {
            self.courier.begin(depth);
            while let Some((lineage, bytes)) = next.take_if(|(lineage, _)| lineage.number < level.distinct) {
                self.courier.import(&bytes, &mut batch).ok_or(Refusal::Damaged)?;
                self.lineage.push(lineage);
                if batch.len() >= BATCH {
                    self.adopt(&mut batch)?;
                }
                next = saved.next_state()?;
            }
        }
        self.adopt(&mut batch)?;
        // With a state missing, its successors might never be looked at.
        let held = self.peers.gather(&(self.lineage.len() as u64))?.into_iter().fold(0, u64::saturating_add);
        if levels.last().is_none_or(|last| last.distinct != held) {
            return Err(Refusal::Damaged.into());
        }
        self.stand_at(levels);
        Ok(())
    }

    fn adopt(&mut self, batch: &mut Successors) -> Result<(), Failure> {
        let mut is_sound = self.shard.insert(batch.iter().map(|(key, extra, _)| (key, extra)))?.len() == batch.len();
        for (key, extra, _) in batch.iter() {
            is_sound &= owner(self.courier, key, extra, self.peers.count())? == self.peers.process();
        }
        batch.clear();
        if is_sound { Ok(()) } else { Err(Refusal::Damaged.into()) }
    }
}
