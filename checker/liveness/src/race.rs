//! Searches side by side, of which the first in their order to give an answer counts.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::Aborted;
use crate::paged::Room;

/// Tells one search when to give up.
#[derive(Clone, Copy)]
pub struct Signal<'a> {
    interrupt: &'a AtomicBool,
    room: &'a Room,
    /// The first search that has an answer so far.
    winner: Option<&'a AtomicUsize>,
    own: usize,
}

impl<'a> Signal<'a> {
    /// For a search that has no rivals.
    pub fn alone(interrupt: &'a AtomicBool, room: &'a Room) -> Self {
        Self { interrupt, room, winner: None, own: 0 }
    }

    #[inline]
    pub fn check(self) -> Result<(), Aborted> {
        if let Some(kind) = self.room.failure() {
            return Err(Aborted::Disk(kind));
        }
        let is_over = self.interrupt.load(Ordering::Relaxed)
            || self.winner.is_some_and(|winner| winner.load(Ordering::Relaxed) < self.own);
        if is_over { Err(Aborted::Interrupted) } else { Ok(()) }
    }
}

/// What one thread would give that tried the tasks in order, until one found something or was stopped.
pub fn first<Task: Sync, Found: Send>(
    tasks: &[Task],
    threads: usize,
    stop: Signal,
    search: impl Fn(&Task, Signal) -> Result<Option<Found>, Aborted> + Sync,
) -> Result<Option<Found>, Aborted> {
    // Formulas nest, and so do the functions that go through them.
    const STACK_BYTES: usize = 256 << 20;
    let (next, winner, answers) = (AtomicUsize::new(0), AtomicUsize::new(tasks.len()), Mutex::new(Vec::new()));
    let work = || {
        let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for own in claims.take_while(|own| *own < winner.load(Ordering::Relaxed)) {
            if let Some(answer) = search(&tasks[own], Signal { winner: Some(&winner), own, ..stop }).transpose() {
                winner.fetch_min(own, Ordering::Relaxed);
                answers.lock().unwrap_or_else(PoisonError::into_inner).push((own, answer));
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads.min(tasks.len()) {
            // A thread that cannot be started leaves its tasks to the others.
            drop(std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work));
        }
        work();
    });
    stop.room.failure().map_or(Ok(()), |kind| Err(Aborted::Disk(kind)))?;
    let answers = answers.into_inner().unwrap_or_else(PoisonError::into_inner);
    answers.into_iter().min_by_key(|(task, _)| *task).map(|(_, answer)| answer).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_earlier_task_wins_though_it_ends_last() {
        let has_ended = AtomicBool::new(false);
        let search = |task: &u32, signal: Signal| match task {
            0 => Ok(None),
            1 => {
                while !has_ended.load(Ordering::Relaxed) {
                    std::thread::yield_now();
                }
                signal.check().map(|()| Some(1))
            }
            _ => {
                has_ended.store(true, Ordering::Relaxed);
                Ok(Some(*task))
            }
        };
        assert_eq!(
            first(&[0, 1, 2, 3], 2, Signal::alone(&AtomicBool::new(false), &Room::unlimited()), search),
            Ok(Some(1))
        );
    }
}
