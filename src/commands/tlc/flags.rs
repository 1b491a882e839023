//! TLC's command line, whose single dashes and optional values clap cannot read.

use std::ffi::OsString;
use std::iter::Peekable;
use std::path::PathBuf;
use std::str::FromStr;

pub const USAGE: &str = "\
Usage: tlc [FLAGS] SPEC[.tla] [FLAGS]

  -config FILE           The configuration. Default: SPEC.cfg
  -workers N|auto        Default: 1
  -deadlock              Do not check for deadlock
  -continue              Go on after an invariant is violated
  -simulate [num=N]      Random behaviours, until one fails or N have run
  -depth N               The most states in a simulated behaviour. Default: 100
  -seed N                The seed of random choices
  -coverage MINUTES      Show at the end how often each action fired
  -difftrace             Show only what changes in a trace
  -dump dot FILE         Write the state graph
  -dumpTrace json FILE   Write the counterexample
  -tool                  Frame each message with its number
  -nowarning             Show no warnings
  -DTLA-Library=FOLDERS  Where else to look for modules
  --allow-exec           Let the spec start programs
  --strict               Fail, with exit code 1, if there is any warning
  --json                 Print the result of `primed check --json` instead

Accepted, with no effect: -metadir, -cleanup, -lncheck, -fp, -fpmem, -fpbits, -gzip, -checkpoint, -modelcheck,
-noGenerateSpecTE, -noTE";

const TUNING_SWITCHES: [&str; 5] = ["-cleanup", "-gzip", "-modelcheck", "-noGenerateSpecTE", "-noTE"];
const TUNING_OPTIONS: [&str; 6] = ["-metadir", "-lncheck", "-fp", "-fpmem", "-fpbits", "-checkpoint"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Search,
    Simulate {
        behaviors: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    NoDeadlock,
    Continue,
    Coverage,
    DiffTrace,
    NoWarning,
    AllowExec,
    Strict,
}

#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub spec: PathBuf,
    pub config: Option<PathBuf>,
    pub library: Vec<PathBuf>,
    pub workers: usize,
    pub mode: Mode,
    pub depth: u64,
    pub seed: Option<i64>,
    pub graph_file: Option<PathBuf>,
    pub trace_file: Option<PathBuf>,
    switches: Vec<Switch>,
}

#[derive(Debug)]
pub enum Refusal {
    Help,
    Wrong(String),
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self::Wrong(message)
    }
}

struct Words<'a>(Peekable<std::slice::Iter<'a, OsString>>);

impl Words<'_> {
    fn value(&mut self, flag: &str) -> Result<&OsString, String> {
        self.0.next().ok_or_else(|| format!("`{flag}` needs a value"))
    }

    fn number<T: FromStr>(&mut self, flag: &str) -> Result<T, String> {
        let text = self.value(flag)?.to_string_lossy();
        text.parse().map_err(|_| format!("`{flag}` needs a number, not `{text}`"))
    }

    fn workers(&mut self) -> Result<usize, String> {
        if self.0.next_if(|word| word.eq_ignore_ascii_case("auto")).is_some() {
            return Ok(std::thread::available_parallelism().map_or(1, usize::from));
        }
        Ok(self.number::<std::num::NonZeroU16>("-workers")?.get().into())
    }

    fn simulation(&mut self) -> Result<Mode, String> {
        let is_options = |word: &&OsString| {
            let word = word.to_string_lossy();
            ["num=", "file=", "stats=", "sched"].iter().any(|option| word.starts_with(option))
        };
        let mut behaviors = u64::MAX;
        for option in
            self.0.next_if(is_options).map(|word| word.to_string_lossy()).iter().flat_map(|word| word.split(','))
        {
            let count = option.strip_prefix("num=").ok_or_else(|| format!("`-simulate {option}` is not supported"))?;
            behaviors = count
                .parse()
                .ok()
                .filter(|count| *count > 0)
                .ok_or_else(|| format!("`{option}` needs a positive number"))?;
        }
        Ok(Mode::Simulate { behaviors })
    }

    fn graph_file(&mut self) -> Result<PathBuf, String> {
        let format = self.value("-dump")?.to_string_lossy().into_owned();
        let mut parts = format.split(',');
        if parts.next() != Some("dot") || !parts.all(|part| matches!(part, "actionlabels" | "colorize")) {
            return Err(format!("`-dump {format}` is not supported; `-dump dot FILE` is"));
        }
        Ok(with_suffix(self.value("-dump dot")?, &[".dot"]))
    }

    fn trace_file(&mut self) -> Result<PathBuf, String> {
        let format = self.value("-dumpTrace")?.to_string_lossy().into_owned();
        if !format.eq_ignore_ascii_case("json") {
            return Err(format!("`-dumpTrace {format}` is not supported; `-dumpTrace json FILE` is"));
        }
        Ok(self.value("-dumpTrace json")?.into())
    }
}

/// The path, with the first suffix added unless it has one of them.
fn with_suffix(path: &OsString, suffixes: &[&str]) -> PathBuf {
    let mut path = path.clone();
    if !suffixes.iter().any(|suffix| path.to_string_lossy().ends_with(suffix)) {
        path.extend(suffixes.first().map(OsString::from));
    }
    path.into()
}

impl Flags {
    pub fn has(&self, switch: Switch) -> bool {
        self.switches.contains(&switch)
    }

    pub fn parse(arguments: &[OsString]) -> Result<Self, Refusal> {
        let mut words = Words(arguments.iter().peekable());
        let mut flags = Self { workers: 1, depth: 100, ..Self::default() };
        let mut spec = None;
        while let Some(word) = words.0.next() {
            match &*word.to_string_lossy() {
                "-h" | "-help" | "--help" => return Err(Refusal::Help),
                flag if flag.starts_with('-') => flags.take(flag, &mut words)?,
                second if spec.is_some() => {
                    return Err(format!("`{second}` is a second spec, and TLC takes one").into());
                }
                _ => spec = Some(with_suffix(word, &[".tla"])),
            }
        }
        flags.spec = spec.ok_or("no spec was given".to_owned())?;
        flags.refuse_search_flags()?;
        Ok(flags)
    }

    fn take(&mut self, flag: &str, words: &mut Words) -> Result<(), String> {
        match flag {
            "-config" => self.config = Some(with_suffix(words.value(flag)?, &[".cfg", ".tla"])),
            "-workers" => self.workers = words.workers()?,
            "-simulate" => self.mode = words.simulation()?,
            "-depth" => self.depth = words.number::<std::num::NonZeroU64>(flag)?.get(),
            "-seed" => self.seed = Some(words.number(flag)?),
            "-dump" => self.graph_file = Some(words.graph_file()?),
            "-dumpTrace" => self.trace_file = Some(words.trace_file()?),
            "-deadlock" => self.switches.push(Switch::NoDeadlock),
            "-continue" => self.switches.push(Switch::Continue),
            "-difftrace" => self.switches.push(Switch::DiffTrace),
            "-nowarning" => self.switches.push(Switch::NoWarning),
            // These decide how even a wrong flag is reported, so they were looked for before.
            "-tool" | "--json" => {}
            "--strict" => self.switches.push(Switch::Strict),
            "--allow-exec" => self.switches.push(Switch::AllowExec),
            "-coverage" => {
                words.number::<u64>(flag)?;
                self.switches.push(Switch::Coverage);
            }
            _ if TUNING_SWITCHES.contains(&flag) => {}
            _ if TUNING_OPTIONS.contains(&flag) => drop(words.value(flag)?),
            _ => {
                let folders =
                    flag.strip_prefix("-DTLA-Library=").ok_or_else(|| format!("`{flag}` is not supported"))?;
                self.library.extend(std::env::split_paths(folders));
            }
        }
        Ok(())
    }

    fn refuse_search_flags(&self) -> Result<(), String> {
        let given = [
            ("-dump", self.graph_file.is_some()),
            ("-continue", self.has(Switch::Continue)),
            ("-coverage", self.has(Switch::Coverage)),
        ];
        match given.iter().find(|(_, is_given)| *is_given && self.mode != Mode::Search) {
            Some((flag, _)) => Err(format!("`{flag}` is not supported together with `-simulate`")),
            None => Ok(()),
        }
    }
}
