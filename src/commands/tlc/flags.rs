//! TLC's command line, whose single dashes and optional values clap cannot read.

use std::ffi::OsString;
use std::iter::Peekable;
use std::num::{NonZeroU16, NonZeroU64};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

pub const USAGE: &str = "\
Usage: tlc [FLAGS] SPEC[.tla] [FLAGS]

  -config FILE              The configuration. Default: SPEC.cfg
  -workers N|auto           Default: 1
  -deadlock                 Do not check for deadlock
  -continue                 Go on after an invariant is violated
  -inv EXPR                 A further invariant
  -invlevel N               Fail at the first state of this level
  -postCondition MODULE!OP  A further postcondition
  -dfid N                   Search no deeper than this, which is not a proof
  -simulate [num=N,file=F]  Random behaviours, until one fails or N have run; also -generate
  -depth N                  The length of a simulated behaviour. Default: 100
  -seed N                   The seed of random choices
  -checkpoint MINUTES       Save the search at intervals and when it is stopped, under -metadir or states/
  -recover FOLDER           Go on from that checkpoint
  -coverage MINUTES         Show at the end how often each action fired
  -difftrace                Show only what changes in a trace
  -dump FILE                Write every state
  -dump dot[,OPTION] FILE   Write the state graph. Options: colorize, stuttering
  -dumpTrace json FILE      Write the counterexample. Also: tla, tlc, tlcplain, tlcTESpec, tlcaction, dot
  -userFile FILE            Write what the spec prints here
  -tool                     Frame each message with its number
  -nowarning                Show no warnings
  -DTLA-Library=FOLDERS     Where else to look for modules
  -Dtlc2.TLC.stopAfter=N    Stop after this many seconds
  --allow-exec              Let the spec start programs
  --sandbox                 Keep the spec to the files under its own folder
  --strict                  Fail, with exit code 1, if there is any warning; also -messagesAsErrors
  --json                    Print the result of `primed check --json` instead

Flags that only tune TLC or Java are accepted, and have no effect.";

const TUNING_SWITCHES: [&str; 14] = [
    "-cleanup",
    "-gzip",
    "-modelcheck",
    "-terse",
    "-view",
    "-debug",
    "-nogeneratespecte",
    "-note",
    "-nogeneratespectebin",
    "-notebin",
    "-ea",
    "-enableassertions",
    "-server",
    "-showversion",
];
const TUNING_OPTIONS: [&str; 7] =
    ["-fp", "-fpmem", "-fpbits", "-maxsetsize", "-aril", "-tespecoutdir", "-suppressmessages"];
/// The starts of Java's flags, and of those properties that cannot change a result.
const TUNING_PREFIXES: [&str; 14] = [
    "-X",
    "-Dfile.encoding=",
    "-Djava.",
    "-Duser.language=",
    "-Dutil.",
    "-Dtlc2.TLC.ide=",
    "-Dtlc2.TLC.progressInterval=",
    "-Dtlc2.TLCGlobals.",
    "-Dtlc2.tool.fp.",
    "-Dtlc2.tool.queue.",
    "-Dtlc2.tool.ModelChecker.",
    "-Dtlc2.tool.impl.Tool.cdot=",
    "-Dtlc2.tool.impl.Tool.probabilistic=",
    "-Dtlc2.value.",
];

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
    Sandbox,
    Generate,
    Strict,
    /// `-lncheck final`
    FinalLiveness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DumpFormat {
    States,
    Dot { has_colours: bool, shows_stuttering: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraceFormat {
    Json,
    /// TLC's is a serialised Java object.
    Binary,
    /// The value of `CounterExample`.
    Tla,
    /// The sequence of states.
    Plain,
    /// A spec whose one behaviour is the trace.
    Spec,
    /// A constraint that allows only the trace's actions.
    Actions,
    Dot,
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
    pub invariants: Vec<String>,
    /// Modules, each with an operator.
    pub postconditions: Vec<(String, String)>,
    pub deepest: Option<u64>,
    pub time_limit: Option<Duration>,
    pub checkpoint_interval: Option<Duration>,
    pub metadir: Option<PathBuf>,
    pub recover: Option<PathBuf>,
    pub dump: Option<(DumpFormat, PathBuf)>,
    pub trace_files: Vec<(TraceFormat, PathBuf)>,
    /// What the names of the files of simulated behaviours start with.
    pub behavior_files: Option<PathBuf>,
    pub user_file: Option<PathBuf>,
    /// Flags that ask for output that only TLC can give.
    pub unserved: Vec<String>,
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

fn number<T: FromStr>(flag: &str, text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("`{flag}` needs a number, not `{text}`"))
}

impl<'a> Words<'a> {
    fn value(&mut self, flag: &str) -> Result<&'a OsString, String> {
        self.0.next().ok_or_else(|| format!("`{flag}` needs a value"))
    }

    fn text(&mut self, flag: &str) -> Result<String, String> {
        Ok(self.value(flag)?.to_string_lossy().into_owned())
    }

    fn number<T: FromStr>(&mut self, flag: &str) -> Result<T, String> {
        number(flag, &self.text(flag)?)
    }

    fn workers(&mut self) -> Result<usize, String> {
        if self.0.next_if(|word| word.eq_ignore_ascii_case("auto")).is_some() {
            return Ok(std::thread::available_parallelism().map_or(1, usize::from));
        }
        Ok(self.number::<NonZeroU16>("-workers")?.get().into())
    }

    fn trace_file(&mut self) -> Result<(TraceFormat, PathBuf), String> {
        let name = self.text("-dumpTrace")?;
        let format = match &*name.to_lowercase() {
            "json" => TraceFormat::Json,
            "tlc" => TraceFormat::Binary,
            "tla" => TraceFormat::Tla,
            "tlcplain" => TraceFormat::Plain,
            "tlctespec" => TraceFormat::Spec,
            "tlcaction" => TraceFormat::Actions,
            "dot" => TraceFormat::Dot,
            _ => return Err(format!("`-dumpTrace {name}` is not a format")),
        };
        Ok((format, self.value(&format!("-dumpTrace {name}"))?.into()))
    }

    fn postcondition(&mut self) -> Result<(String, String), String> {
        let text = self.text("-postCondition")?;
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let names = text.split_once('!').filter(|(module, operator)| is_name(module) && is_name(operator));
        let (module, operator) =
            names.ok_or_else(|| format!("`-postCondition` needs MODULE!OPERATOR, not `{text}`"))?;
        Ok((module.to_owned(), operator.to_owned()))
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
                _ => spec = Some(with_suffix(word, &[".tla", ".TLA"])),
            }
        }
        flags.spec = spec.ok_or("no spec was given".to_owned())?;
        flags.refuse_search_flags()?;
        Ok(flags)
    }

    /// TLC minds the case of only some flags, and none differ in case alone.
    fn take(&mut self, flag: &str, words: &mut Words) -> Result<(), String> {
        match &*flag.to_lowercase() {
            "-config" => self.config = Some(with_suffix(words.value(flag)?, &[".cfg", ".CFG", ".tla"])),
            "-workers" => self.workers = words.workers()?,
            "-simulate" => self.simulation(flag, words)?,
            "-generate" => {
                self.switches.push(Switch::Generate);
                self.simulation(flag, words)?;
            }
            "-depth" => self.depth = words.number::<NonZeroU64>(flag)?.get(),
            "-seed" => self.seed = Some(words.number(flag)?),
            "-inv" => self.invariants.push(words.text(flag)?),
            "-invlevel" => {
                let level: u64 = words.number(flag)?;
                let instances = "LET _T == INSTANCE TLC _N == INSTANCE Naturals IN";
                self.invariants.push(format!("{instances} _N!<(_T!TLCGet(\"level\"), {level})"));
            }
            "-postcondition" => self.postconditions.push(words.postcondition()?),
            "-dfid" => self.deepest = Some(words.number::<NonZeroU64>(flag)?.get()),
            "-checkpoint" => self.checkpoint_interval = Some(Duration::from_secs(60) * words.number::<u32>(flag)?),
            "-metadir" => self.metadir = Some(words.value(flag)?.into()),
            "-recover" => self.recover = Some(words.value(flag)?.into()),
            "-dump" => self.dump(words)?,
            "-dumptrace" => self.trace_files.push(words.trace_file()?),
            "-userfile" => self.user_file = Some(words.value(flag)?.into()),
            "-deadlock" => self.switches.push(Switch::NoDeadlock),
            "-continue" => self.switches.push(Switch::Continue),
            "-difftrace" => self.switches.push(Switch::DiffTrace),
            "-nowarning" => self.switches.push(Switch::NoWarning),
            // These decide how even a wrong flag is reported, so they were looked for before.
            _ if flag == "-tool" || flag == "--json" => {}
            "--strict" => self.switches.push(Switch::Strict),
            "--allow-exec" => self.switches.push(Switch::AllowExec),
            "--sandbox" => self.switches.push(Switch::Sandbox),
            "-coverage" => {
                words.number::<u64>(flag)?;
                self.switches.push(Switch::Coverage);
            }
            // Our warnings do not have TLC's numbers, so any of them counts.
            "-messagesaserrors" => {
                words.value(flag)?;
                self.switches.push(Switch::Strict);
            }
            "-generatespecte" => {
                words.0.next_if(|word| *word == "nomonolith");
                self.unserved.push(flag.to_owned());
            }
            "-lncheck" => {
                let is_final = words.value(flag)?.to_string_lossy().to_lowercase().contains("final");
                self.switches.extend(is_final.then_some(Switch::FinalLiveness));
            }
            known if TUNING_SWITCHES.contains(&known) => {}
            known if TUNING_OPTIONS.contains(&known) => drop(words.value(flag)?),
            _ if let Some(folders) = flag.strip_prefix("-DTLA-Library=") => {
                self.library.extend(std::env::split_paths(folders));
            }
            _ if let Some(seconds) = flag.strip_prefix("-Dtlc2.TLC.stopAfter=") => {
                self.time_limit = Some(Duration::from_secs(number("-Dtlc2.TLC.stopAfter", seconds)?));
            }
            _ if TUNING_PREFIXES.iter().any(|prefix| flag.starts_with(prefix)) => {}
            _ => return Err(format!("`{flag}` is not supported")),
        }
        Ok(())
    }

    fn simulation(&mut self, flag: &str, words: &mut Words) -> Result<(), String> {
        let is_options = |word: &&OsString| {
            ["num=", "file=", "stats=", "sched="].iter().any(|option| word.to_string_lossy().starts_with(option))
        };
        let mut behaviors = None;
        for option in
            words.0.next_if(is_options).map(|word| word.to_string_lossy()).iter().flat_map(|word| word.split(','))
        {
            match option.split_once('=') {
                Some(("num", count)) => behaviors = Some(number::<NonZeroU64>("num=", count)?.get()),
                Some(("file", start)) => self.behavior_files = Some(start.into()),
                Some(("stats", _)) => self.unserved.push(format!("{flag} {option}")),
                Some(("sched", _)) => {}
                _ => return Err(format!("`{flag} {option}` is not supported")),
            }
        }
        if let (Some(start), None) = (&self.behavior_files, behaviors) {
            return Err(format!("`{flag} file={}` needs a `num=` as well", start.display()));
        }
        self.mode = Mode::Simulate { behaviors: behaviors.unwrap_or(u64::MAX) };
        Ok(())
    }

    fn dump(&mut self, words: &mut Words) -> Result<(), String> {
        let first = words.value("-dump")?;
        let text = first.to_string_lossy().to_lowercase();
        let options: Vec<&str> = text.split(',').collect();
        let known = ["actionlabels", "colorize", "stuttering", "strict", "snapshot", "constrained"];
        self.dump = Some(match options[..] {
            ["dot", ref options @ ..] if options.iter().all(|option| known.contains(option)) => {
                let unserved = options.iter().filter(|option| matches!(**option, "snapshot" | "constrained"));
                self.unserved.extend(unserved.map(|option| format!("-dump dot,{option}")));
                let (has_colours, shows_stuttering) = (options.contains(&"colorize"), options.contains(&"stuttering"));
                (DumpFormat::Dot { has_colours, shows_stuttering }, with_suffix(words.value("-dump dot")?, &[".dot"]))
            }
            ["dot" | "class", _, ..] => return Err(format!("`-dump {text}` is not supported")),
            _ => (DumpFormat::States, with_suffix(first, &[".dump"])),
        });
        Ok(())
    }

    fn refuse_search_flags(&self) -> Result<(), String> {
        let given =
            [("-dump", self.dump.is_some()), ("-recover", self.recover.is_some()), ("-dfid", self.deepest.is_some())];
        match given.iter().find(|(_, is_given)| *is_given && self.mode != Mode::Search) {
            Some((flag, _)) => Err(format!("`{flag}` is not supported together with `-simulate`")),
            None => Ok(()),
        }
    }
}
