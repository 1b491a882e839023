//! A check whose states are spread over several processes.

mod courier;
mod parting;

use std::sync::atomic::Ordering;
use std::sync::{Arc, PoisonError};

use primed_checker::{Counts, Position, Refusal, Stop, Storage, Successors, System, Worker, with_shard};
use primed_cluster::{Checkpoints, Counterexample, Fault, Halt, Membership, Peers, Plan, Saved, Seat};
use primed_text::Diagnostic;

use super::{CheckOptions, Checkpointing, Halted, Run, stops, system};
use crate::World;
use crate::report::{Report, Verdict, codes};
use crate::state::Portable;
use crate::temporal::Steps;
use crate::value::order::mix;
use courier::Courier;

/// This process's place among the others.
pub(super) struct Cluster {
    peers: Peers,
    seat: Seat,
    portable: Portable,
    /// The counts of all processes, and the states that this one holds.
    tally: Option<(Counts, u64)>,
}

impl Cluster {
    pub fn counts(&self) -> Option<Counts> {
        self.tally.map(|(counts, _)| counts)
    }
}

fn refusal(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(codes::CLUSTER, message)
}

/// What this model asks for that takes one machine.
fn obstacle(world: &Arc<World>, options: &CheckOptions) -> Option<Diagnostic> {
    if world.is_sequential {
        let message = "a spec that uses registers, randomness or output to files cannot be checked on several machines";
        return Some(refusal(message).help("what it does depends on the order of the search; leave out `--hosts`"));
    }
    let mut m = system::machine(world, options);
    m.host.quiet = true;
    // A model that cannot be taken apart is reported by the check itself.
    let (parts, goals) = system::parts(&mut m, options).ok()?;
    if parts.liveness.is_empty() && goals.is_empty() {
        return None;
    }
    let diagnostic = refusal("liveness cannot be checked on several machines")
        .help("check the safety properties here, and this one without `--hosts`");
    let name = parts.liveness.first().map(|property| &property.name);
    let property = world.model.properties.iter().find(|property| Some(&property.name) == name);
    Some(property.iter().fold(diagnostic, |diagnostic, property| {
        diagnostic.label(world.model.program[property.expr].span, "this needs the whole graph of states")
    }))
}

/// States travel with symbols by number, so the numbers are part of the model.
fn digest(mut model: [u8; 32], symbols: &[String]) -> [u8; 32] {
    let sum = symbols.iter().flat_map(|name| name.bytes().chain([0xff])).fold(1, |sum, byte| mix(sum, byte.into()));
    model.iter_mut().zip(sum.to_le_bytes()).for_each(|(byte, other)| *byte ^= other);
    model
}

pub(super) fn check(
    world: &Arc<World>,
    options: &CheckOptions,
    membership: &Membership,
    progress: &(dyn Fn(Counts) + Sync),
) -> Report {
    if let Some(obstacle) = obstacle(world, options) {
        return Report::new(Verdict::ConfigError, vec![obstacle]);
    }
    let symbols = system::symbols(world);
    let model = digest(options.checkpointing.model, &symbols);
    let peers = match Peers::join(membership, model, world.settings.interrupt.clone()) {
        Ok(peers) => peers,
        Err(error) => return parting::unjoined(&error, membership, options),
    };
    let seat = Seat { model, process: membership.process, processes: membership.addresses.len() };
    let mut cluster = Cluster { peers, seat, portable: Portable { symbols: symbols.len() as u32 }, tally: None };
    let report = super::run(world, options, progress, Some(&mut cluster)).unwrap_or_else(|report| *report);
    let held = Some(cluster.tally.map_or(0, |(_, held)| held));
    Report { held, ..parting::agree(cluster.peers, report, membership, options) }
}

fn plan(options: &CheckOptions, seat: Seat) -> Result<Plan, Halted> {
    let Checkpointing { save, resume, .. } = &options.checkpointing;
    let refused = |refusal, folder| Halted::from(stops::refusal(&refusal, &seat.folder(folder)));
    let checkpoints = match save {
        Some((folder, interval)) => {
            Some(Checkpoints::open(folder, seat, *interval).map_err(|why| refused(why, folder))?)
        }
        None => None,
    };
    let resume = match resume.as_ref().map(|folder| (Saved::open(folder, seat), folder)) {
        Some((Err(Refusal::Missing), folder)) if save.as_ref().is_some_and(|(saved, _)| saved == folder) => None,
        Some((saved, folder)) => Some(saved.map_err(|why| refused(why, folder))?),
        None => None,
    };
    let memory = options.memory.saturating_sub(courier::MOST_REMEMBERED.min(options.memory / 4));
    Ok(Plan { depth: options.max_depth, memory, checkpoints, resume })
}

impl Run<'_> {
    pub(super) fn search_across(&mut self, steps: &Steps, cluster: &mut Cluster) -> Result<(), Halted> {
        let options = self.model.options;
        let plan = plan(options, cluster.seat)?;
        // Every process finds and checks all initial states, so all report a violation there alike.
        let failure = self.sow(steps);
        let end = self.search.run(&self.model, &mut self.own, false, None);
        self.judge_end(steps, end, failure)?;

        let mut courier = Courier::new(self.model.worker(), cluster.portable);
        let storage =
            Storage { has_keys: self.model.common.has_keys, bitstate: None, folder: options.spill_folder.clone() };
        let end = with_shard(&self.model, &mut self.own, storage, options.workers, |shard| {
            primed_cluster::search(&self.model, shard, &mut courier, &mut cluster.peers, &mut self.search, plan)
        })?;
        cluster.tally = Some((end.counts, end.held));
        self.warnings.extend(end.unsaved.map(stops::unsaved));
        let halt = match end.result {
            Ok(None) => match self.pool_observations(&mut cluster.peers) {
                Ok(()) => return Ok(()),
                Err(halt) => halt,
            },
            Ok(Some(counterexample)) => match self.confirm(&counterexample, &courier) {
                Some(report) => return Err(report.into()),
                None => Halt::Unconfirmed,
            },
            Err(halt) => halt,
        };
        // An interrupt can make any evaluation fail.
        let halt = match halt {
            Halt::Stopped(_) => halt,
            _ if self.model.world.is_interrupted() => Stop::Interrupted.into(),
            _ => halt,
        };
        Err(parting::halted(halt, cluster.seat, options))
    }

    /// An action has fired, and a premise has held, if it has in any process.
    fn pool_observations(&mut self, peers: &mut Peers) -> Result<(), Halt> {
        self.own.hand_in_counts();
        let common = &self.model.common;
        let mut fired = common.fired.lock().unwrap_or_else(PoisonError::into_inner);
        let held: Vec<bool> = common.premises_held.iter().map(|held| held.load(Ordering::Relaxed)).collect();
        let all = peers.gather(&(fired.clone(), held))?;
        fired.fill(0);
        for (counts, held) in all {
            fired.iter_mut().zip(counts).for_each(|(total, count)| *total = total.saturating_add(count));
            common.premises_held.iter().zip(held).for_each(|(any, held)| _ = any.fetch_or(held, Ordering::Relaxed));
        }
        Ok(())
    }

    /// Meets the finding again in this process, and replays the way to it.
    fn confirm(&mut self, Counterexample { states, fault }: &Counterexample, courier: &Courier) -> Option<Report> {
        let mut states = states.iter().map(|state| courier.values(state)).collect::<Option<Vec<_>>>()?;
        let mut last = Vec::new();
        self.own.begin(Position { level: states.len() as u64, ..Position::default() });
        self.own.m.packed.pack(states.last()?, &mut last).ok()?;
        let finding = match fault {
            Fault::InState => self.own.check(&last).err()?,
            Fault::InStep => self.own.expand(&last, &mut Successors::default()).err()?,
        };
        states.extend(finding.successor.map(|successor| self.own.m.packed.unpack(&successor)));
        Some(self.with_trace(*finding.report, &states))
    }
}
