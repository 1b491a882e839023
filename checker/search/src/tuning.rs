//! The thresholds of the search.

use std::time::Duration;

/// None of these changes a result, so tests shrink them to reach every mechanism with a small model.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// A search that ends sooner than this never starts a thread.
    pub alone: Duration,
    /// Neighbouring states share values, so a longer job gets more from its worker's memos.
    pub job_time: Duration,
    /// The most states in a job.
    pub job_states: usize,
    /// The most candidates for initial states in a job. It is higher because most are soon ruled out.
    pub job_candidates: usize,
    /// A job should hand back no more successors than this, since several jobs for each thread wait in memory.
    pub job_successors: usize,
    /// The most jobs that a round has for each thread. Long rounds let each part of a round keep the cache for longer.
    pub jobs_per_thread: usize,
    /// Nor does a round keep a thread for longer than this, since all that it does after a finding or a limit is lost.
    pub round_time: Duration,
    /// The same among processes, which wait for each other three times in a round.
    pub shared_round_time: Duration,
    /// So many rounds are begun before they are needed, so that a thread that is held up holds up no other.
    pub rounds_ahead: usize,
    /// The same among processes, whose shares of one round are uneven.
    pub shared_rounds_ahead: usize,
    /// How often progress is shown and memory is measured.
    pub pulse: Duration,
    /// The capacity that a table has after it first grows.
    pub first_table: usize,
    /// With more shards than threads, one that is held up holds up little.
    pub shards_per_thread: usize,
    /// Fewer successors than this are added by one thread.
    pub least_shared_round: usize,
    /// A round of several processes should generate at most about so many states for each thread.
    pub round_successors: u64,
    /// Processes even out their shares only by a level with so many states for each of them.
    pub least_balanced_level: u64,
    /// So many states go to disk even if memory is left. It must be below 2^32, as a table has 32 bits for a number.
    pub most_in_memory: usize,
    /// The most states that are read from disk together to be handed out.
    pub block_states: usize,
    /// A look-up on disk reads at least one page of so many words.
    pub page_words: usize,
    /// The most pages that are read or written together.
    pub buffer_pages: usize,
    /// The most bits that a Bloom filter has for each key on disk.
    pub filter_bits: usize,
    /// A graph of fewer bytes is searched for cycles by one thread.
    pub least_shared_graph: usize,
    /// So many bytes of a graph and of the searches in it go to disk even if memory is left.
    pub most_for_graph: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            alone: Duration::from_millis(8),
            job_time: Duration::from_millis(8),
            job_states: 1 << 12,
            job_candidates: 1 << 15,
            job_successors: 1 << 13,
            jobs_per_thread: 24,
            round_time: Duration::from_millis(24),
            shared_round_time: Duration::from_millis(60),
            rounds_ahead: 1,
            shared_rounds_ahead: 3,
            pulse: Duration::from_millis(50),
            first_table: 1 << 11,
            shards_per_thread: 8,
            least_shared_round: 1 << 10,
            round_successors: 1 << 17,
            least_balanced_level: 1 << 6,
            most_in_memory: 4_000_000_000,
            block_states: 1 << 12,
            page_words: 1 << 9,
            buffer_pages: 32,
            filter_bits: 12,
            least_shared_graph: 1 << 16,
            most_for_graph: usize::MAX,
        }
    }
}

impl Tuning {
    /// Each job has something for each shard, so many threads get fewer each.
    pub(crate) fn shards(&self, threads: usize) -> usize {
        const ENOUGH: usize = 64;
        (threads * self.shards_per_thread).min(ENOUGH.max(2 * threads))
    }

    /// With these, a model of a few hundred states starts every thread, grows its table, spills and merges runs.
    pub const TINY: Self = Self {
        alone: Duration::ZERO,
        // Jobs then grow however slow the build is, so that states are looked up in batches.
        job_time: Duration::from_secs(1),
        job_states: 40,
        job_candidates: 5,
        job_successors: 400,
        jobs_per_thread: 2,
        round_time: Duration::from_secs(1),
        shared_round_time: Duration::from_secs(1),
        rounds_ahead: 2,
        shared_rounds_ahead: 2,
        pulse: Duration::from_millis(5),
        first_table: 0,
        shards_per_thread: 2,
        least_shared_round: 8,
        round_successors: 50,
        least_balanced_level: 1,
        most_in_memory: 70,
        block_states: 30,
        page_words: 8,
        buffer_pages: 4,
        filter_bits: 3,
        least_shared_graph: 0,
        most_for_graph: 0,
    };
}
