//! A check whose states are spread over several processes.

pub mod agreement;

use std::sync::atomic::Ordering;
use std::sync::{Arc, PoisonError};

use primed_checker::{Refusal, Stop, Storage, with_shard};
use primed_cluster::{Checkpoints, Counterexample, Failure, Fault, Membership, Peers, Plan, Saved, Seat};
use primed_explorer::{CARRIER_BYTES, Carrier, Steps, machine_for, symbol_names, take_apart};
use primed_interp::{Input, World};
use primed_state::Portable;
use primed_system::{Counts, Position, Successors, TransitionSystem, Worker};
use primed_text::Diagnostic;
use primed_value::order::mix;

use super::checkpoints::{adopt_inputs, unknown_inputs};
use super::options::{CheckOptions, Checkpointing};
use super::run::{EarlyEnd, Run, Sharing};
use super::{Progress, run, stops};
use crate::report::reporter::EXPLAINER;
use crate::report::{Report, Verdict, codes};

/// This process's place among the others.
pub struct Cluster {
    peers: Peers,
    seat: Seat,
    portable: Portable,
    /// The counts of all processes, and the states that this one holds.
    tally: Option<(Counts, u64)>,
}

impl Sharing for Cluster {
    fn search(&mut self, run: &mut Run, steps: &Steps) -> Result<(), EarlyEnd> {
        run.search_across(steps, self)
    }

    fn counts(&self) -> Option<Counts> {
        self.tally.map(|(counts, _)| counts)
    }
}

fn refusal(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(codes::CLUSTER, message)
}

/// What this model asks for that takes one machine.
fn obstacle(world: &Arc<World>, options: &CheckOptions) -> Option<Diagnostic> {
    if world.uses.order {
        let message = "a spec that uses registers, randomness or output to files cannot be checked on several machines";
        return Some(refusal(message).help("what it does depends on the order of the search; leave out `--hosts`"));
    }
    let mut m = machine_for(world, EXPLAINER, &options.setup());
    m.run.quiet = true;
    // A model that cannot be taken apart is reported by the check itself.
    let (parts, goals) = take_apart(&mut m, &options.setup()).ok()?;
    if parts.liveness.is_empty() && parts.branching.is_empty() && goals.is_empty() {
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

pub fn check(world: &Arc<World>, options: &CheckOptions, membership: &Membership, progress: Progress) -> Report {
    if let Some(obstacle) = obstacle(world, options) {
        return Report::new(Verdict::ConfigError, vec![obstacle]);
    }
    let symbols = symbol_names(world);
    let model = digest(options.checkpointing.model, &symbols);
    let peers = match Peers::join(membership, model, world.signal.flag().clone()) {
        Ok(peers) => peers,
        Err(error) => return agreement::unjoined(&error, membership, world, options),
    };
    let seat = Seat { model, process: membership.process, processes: membership.addresses.len() };
    let mut cluster = Cluster { peers, seat, portable: Portable { symbols: symbols.len() as u32 }, tally: None };
    let report = run::search(world, options, progress, Some(&mut cluster)).unwrap_or_else(|report| *report);
    let held = Some(cluster.tally.map_or(0, |(_, held)| held));
    Report { held, ..agreement::agree(cluster.peers, report, membership, world, options) }
}

fn plan(options: &CheckOptions, seat: Seat) -> Result<Plan, EarlyEnd> {
    let Checkpointing { save, resume, .. } = &options.checkpointing;
    let refused = |refusal, folder| EarlyEnd::from(stops::refusal(&refusal, &seat.folder(folder)));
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
    let memory = options.memory.saturating_sub(CARRIER_BYTES.min(options.memory / 4));
    Ok(Plan { depth: options.max_depth, memory, checkpoints, resume })
}

impl Run<'_> {
    pub fn search_across(&mut self, steps: &Steps, cluster: &mut Cluster) -> Result<(), EarlyEnd> {
        let options = self.options;
        let plan = plan(options, cluster.seat)?;
        match plan.resume.as_ref().zip(options.checkpointing.resume.as_ref()) {
            Some((Saved { inputs: Some(inputs), .. }, folder)) => {
                _ = adopt_inputs(self.world, inputs, &cluster.seat.folder(folder))?
            }
            Some(_) => self.warnings.extend(unknown_inputs(self.world)),
            None => {}
        }
        // Every process finds and checks all initial states, so all report a violation there alike.
        let failure = self.start(steps);
        let end = self.search.run(&self.system, &mut self.own, false, None);
        self.judge_end(steps, end, failure)?;

        let mut courier = Carrier::new(self.system.worker(), cluster.portable);
        let storage = Storage { has_keys: self.common.has_keys, bitstate: None, folder: options.spill_folder.clone() };
        let end = with_shard(&self.system, &mut self.own, storage, options.workers, |shard| {
            primed_cluster::search(&self.system, shard, &mut courier, &mut cluster.peers, &mut self.search, plan)
        })?;
        cluster.tally = Some((end.counts, end.held));
        self.warnings.extend(end.unsaved.map(stops::unsaved));
        let halt = match end.result {
            Ok(None) => match self.pool_observations(&mut cluster.peers) {
                Ok(None) => return Ok(()),
                Ok(Some(input)) => {
                    let diagnostic = refusal(format!("{input} is not the same in every process"))
                        .help("files and environment variables that the spec reads must be the same on every machine");
                    return Err(Report::new(Verdict::ConfigError, vec![diagnostic]).into());
                }
                Err(halt) => halt,
            },
            Ok(Some(counterexample)) => match self.confirm(&counterexample, &courier) {
                Some(report) => return Err(report.into()),
                None => Failure::Unconfirmed,
            },
            Err(halt) => halt,
        };
        // An interrupt can make any evaluation fail.
        let halt = match halt {
            Failure::Stopped(_) => halt,
            _ if self.world.signal.is_raised() => Stop::Interrupted.into(),
            _ => halt,
        };
        Err(agreement::halted(halt, cluster.seat, self.world, options))
    }

    /// An action has fired, and a premise has held, if it has in any process. Gives an input on which they differ.
    fn pool_observations(&mut self, peers: &mut Peers) -> Result<Option<Input>, Failure> {
        self.own.hand_in_counts();
        let common = &self.common;
        let mut fired = common.fired.lock().unwrap_or_else(PoisonError::into_inner);
        let held: Vec<bool> = common.premises_held.iter().map(|held| held.load(Ordering::Relaxed)).collect();
        let all = peers.gather(&(fired.clone(), held, self.world.host.inputs()))?;
        let mut differing = None;
        fired.fill(0);
        for (counts, held, inputs) in all {
            differing = differing.or(self.world.host.adopt(inputs).err());
            fired.iter_mut().zip(counts).for_each(|(total, count)| *total = total.saturating_add(count));
            common.premises_held.iter().zip(held).for_each(|(any, held)| _ = any.fetch_or(held, Ordering::Relaxed));
        }
        // A process may have read something that only one of the others has differently.
        Ok(peers.gather(&differing)?.into_iter().flatten().next())
    }

    /// Meets the finding again in this process, and replays the way to it.
    fn confirm(&mut self, Counterexample { states, fault }: &Counterexample, courier: &Carrier) -> Option<Report> {
        let mut states = states.iter().map(|state| courier.values(state)).collect::<Option<Vec<_>>>()?;
        let mut last = Vec::new();
        self.own.begin(Position { level: states.len() as u64, ..Position::default() });
        self.own.m.packed.pack(states.last()?, &mut last).ok()?;
        let finding = match fault {
            Fault::InState => self.own.check(&last).err()?,
            Fault::InStep => self.own.expand(&last, &mut Successors::default()).err()?,
        };
        states.extend(finding.successor.as_ref().map(|successor| self.own.unpack(successor)).transpose().ok()?);
        Some(self.with_trace(finding.into(), &states))
    }
}
