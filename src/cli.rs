//! The command line.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use primed_model::Language;

use crate::commands::{CompareArgs, CoverageArgs, MutateArgs, PcalArgs, ProveArgs, SuiteArgs, TlcArgs, TranslateArgs};

const EXAMPLES: &str = "\
Examples:
  primed check Queue.tla                       use Queue.cfg, as TLC does
  primed check queue.qnt --invariant safe      search every reachable state
  primed check queue.qnt --temporal finishes   check liveness
  primed check Queue.tla --watch               check again on every save
  primed run queue.qnt --invariant safe        simulate at random
  primed eval '{x \\in 1..9 : x % 3 = 0}'

Exit codes: 0 holds, 1 does not hold, 2 the spec or the command is wrong, 3 incomplete.";

/// These need the whole search, which an observation ends.
const NOT_WITH_OBSERVATIONS: [&str; 6] =
    ["reachable", "always_reachable", "ctl", "inductive_invariant", "temporal", "counterexamples"];

#[derive(Parser)]
#[command(name = "primed", version, about = "A fast model checker for Quint and TLA+", after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as one JSON object, and nothing else, on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// Let the spec use only the files under its own folder, and no environment variable or program
    #[arg(long, global = true)]
    pub sandbox: bool,
    /// Fail if there is any warning
    #[arg(long, global = true)]
    pub strict: bool,
    /// Also write each diagnostic as an annotation of GitHub Actions, on standard error
    #[arg(long, global = true)]
    pub github: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Search every reachable state
    #[command(after_help = EXAMPLES)]
    Check(Box<CheckArgs>),
    /// Simulate at random, with the flags of `quint run`
    Run(RunArgs),
    /// Run a Quint spec's tests, with the flags of `quint test`
    Test(TestArgs),
    /// `check`, with the flags and closing lines of `quint verify`
    Verify(Box<VerifyArgs>),
    /// Prove the invariants for any depth and any size, with lemmas that are found for you
    Prove(Box<ProveArgs>),
    /// Check the syntax of one file
    Parse(FileArgs),
    /// Make every static check
    Typecheck(FileArgs),
    /// Evaluate an expression
    Eval(EvalArgs),
    /// Evaluate expressions and take steps, interactively
    Repl(ReplArgs),
    /// Tell whether an ITF trace, or a log of events, is a behaviour of the spec
    Replay(ReplayArgs),
    /// Run a file of checks, each with its expected result
    Suite(SuiteArgs),
    /// Weaken the spec one change at a time, and tell which changes its properties catch
    Mutate(MutateArgs),
    /// Run TLC on the same model, or on each of a suite (a .toml file), and compare
    Compare(CompareArgs),
    /// Write a Quint spec as TLA+
    Translate(TranslateArgs),
    /// `check`, with TLC's flags, output and exit codes
    Tlc(TlcArgs),
    /// Translate a module's PlusCal algorithm in place, with the flags of the standard translator
    Pcal(PcalArgs),
    /// Serve an editor over standard input and output
    Lsp(LspArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// What gives a spec's names their meaning.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Model")]
pub struct ScopeArgs {
    /// A TLC configuration, or a .tla file with a CONFIG block [default: the spec's name with .cfg]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The main module
    #[arg(long, value_name = "MODULE")]
    pub main: Option<String>,
    /// Set or override a constant
    #[arg(long = "const", value_name = "NAME=EXPR", value_parser = constant)]
    pub constants: Vec<(String, String)>,
    /// A folder to search for TLA+ modules
    #[arg(long, short = 'I', value_name = "DIR")]
    pub library: Vec<PathBuf>,
    /// Let the spec start programs
    #[arg(long)]
    pub allow_exec: bool,
    /// The seed of random choices, in decimal or as 0x…
    #[arg(long, value_parser = seed)]
    pub seed: Option<u64>,
    /// What a suite adds to the spec's environment
    #[arg(skip)]
    pub environment: BTreeMap<String, String>,
}

/// A spec, and what to check of it.
#[derive(Args, Clone, Default)]
pub struct ModelArgs {
    /// A .qnt or .tla file
    pub spec: PathBuf,
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// The initial predicate [default: init, or Init]
    #[arg(long, value_name = "NAME")]
    pub init: Option<String>,
    /// The step [default: step, or Next]
    #[arg(long, value_name = "NAME")]
    pub step: Option<String>,
    /// A name or an expression that must hold in every state [default: those declared, or in the configuration]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub invariant: Vec<String>,
    /// Several invariants
    #[arg(long, value_name = "EXPR", num_args = 1..)]
    pub invariants: Vec<String>,
    /// Check no invariant, not even those that the spec declares
    #[arg(long, conflicts_with_all = ["invariant", "invariants"])]
    pub no_invariant: bool,
    /// States in which one of these is false are not counted, checked or explored
    #[arg(long, value_name = "EXPR", num_args = 1..)]
    pub state_constraints: Vec<String>,
    /// Go on past a false `assume` of a Quint spec, with a warning
    #[arg(long)]
    pub allow_false_assume: bool,
    /// Observations whose first state ends the search
    #[arg(skip)]
    pub sought: Vec<String>,
    /// A name or a formula that must hold of every behaviour
    #[arg(long, value_name = "EXPR")]
    pub temporal: Vec<String>,
    /// Report a state without a successor [default for .tla]
    #[arg(long, overrides_with = "no_deadlock")]
    pub deadlock: bool,
    /// Accept a state without a successor [default for .qnt]
    #[arg(long)]
    pub no_deadlock: bool,
}

/// How a search evaluates.
#[derive(Args, Clone, Copy, Default)]
pub struct EvaluatorArgs {
    /// Threads [default: every core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub workers: Option<u16>,
    /// Use the evaluator alone, without transition caches
    #[arg(long)]
    pub no_cache: bool,
    /// Have the evaluator look again at one state in N, and fail if the caches gave another answer [default: 64]
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "64", conflicts_with = "no_cache", value_parser = clap::value_parser!(u32).range(1..))]
    pub audit: Option<u32>,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Search")]
pub struct SearchArgs {
    #[command(flatten)]
    pub evaluator: EvaluatorArgs,
    /// A memory budget such as 2GiB, past which states go to disk [default: most of the machine's]
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<bytesize::ByteSize>,
    /// Where states go when memory is short [default: the checkpoint folder, or the temporary one]
    #[arg(long, value_name = "DIR")]
    pub spill_dir: Option<PathBuf>,
    /// Stop, incomplete, at this many distinct states
    #[arg(long, value_name = "N")]
    pub max_states: Option<u64>,
    /// Stop, incomplete, at this depth; the initial states are at 1
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub max_depth: Option<u64>,
    /// Stop, incomplete, after this long: seconds, or a time such as 5m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// Hunt for bugs with a filter of this size in place of the exact store; never says ok
    #[arg(long, value_name = "SIZE", conflicts_with_all = ["checkpoint", "resume"])]
    pub bitstate: Option<bytesize::ByteSize>,
    /// Save the search here at intervals, and when it is stopped
    #[arg(long, value_name = "DIR")]
    pub checkpoint: Option<PathBuf>,
    /// The time between checkpoints [default: 5m]
    #[arg(long, value_name = "TIME", value_parser = duration, requires = "checkpoint")]
    pub checkpoint_interval: Option<Duration>,
    /// Go on from the checkpoint in this folder
    #[arg(long, value_name = "DIR")]
    pub resume: Option<PathBuf>,
}

/// How traces are shown and saved.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Output")]
pub struct TraceArgs {
    /// Write the trace as ITF; {seq} is replaced by its number
    #[arg(long, value_name = "FILE")]
    pub out_itf: Option<String>,
    /// Write the result as one web page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write the JSON result to a file
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// 0 prints nothing, 1 no traces, 2 what each step changes, 3 whole states [default: 2]
    #[arg(long, value_name = "LEVEL")]
    pub verbosity: Option<u8>,
    /// Variables to leave out of all traces but ITF, by their whole names or the last parts of those
    #[arg(long, value_name = "NAME", num_args = 1..)]
    pub hide: Vec<String>,
    /// Add each step's action and picks to ITF states, for model-based testing
    #[arg(long)]
    pub mbt: bool,
    /// In ITF, write each part of a TLA+ variable as a list, a record or a map throughout, also where it is empty
    #[arg(long, requires = "out_itf")]
    pub uniform_itf: bool,
}

#[derive(Args, Clone, Default)]
pub struct CheckArgs {
    #[command(flatten)]
    pub model: ModelArgs,
    /// Show a shortest trace to a state like this, and fail if there is none
    #[arg(long, value_name = "EXPR")]
    pub reachable: Vec<String>,
    /// From every reachable state, a state like this must still be reachable
    #[arg(long, value_name = "EXPR")]
    pub always_reachable: Vec<String>,
    /// A formula of CTL, with AG, AF, AX, AU, EG, EF, EX and EU, that must hold in every initial state
    #[arg(long, value_name = "FORMULA")]
    pub ctl: Vec<String>,
    /// Check that this holds initially, survives each step from any state in which it holds, and implies the invariants
    #[arg(long, value_name = "EXPR", conflicts_with_all = ["reachable", "always_reachable", "ctl", "temporal", "checkpoint", "resume"])]
    pub inductive_invariant: Option<String>,
    /// Stop at the first state like this, and fail if there is none; may be repeated, and then any one will do
    #[arg(long, value_name = "EXPR", conflicts_with_all = NOT_WITH_OBSERVATIONS)]
    pub observation: Vec<String>,
    /// After a pass, search for each observation that the spec declares, and warn of those that no state meets
    #[arg(long, conflicts_with_all = ["observation", "inductive_invariant", "hosts"])]
    pub search_observations: bool,
    #[command(flatten)]
    pub method: crate::commands::symbolic::MethodArgs,
    #[command(flatten)]
    pub search: SearchArgs,
    #[command(flatten)]
    pub cluster: crate::commands::cluster::ClusterArgs,
    #[command(flatten)]
    pub traces: TraceArgs,
    /// Show up to N different routes to a violation
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub counterexamples: Option<u16>,
    /// Show what limits the gain from more workers and processes
    #[arg(long)]
    pub statistics: bool,
    /// Write the state graph for Graphviz, if it is small
    #[arg(long, value_name = "FILE")]
    pub dot: Option<PathBuf>,
    /// Check again whenever a file of the model is saved
    #[arg(long)]
    pub watch: bool,
    #[command(flatten)]
    pub coverage: CoverageArgs,
}

/// Flags that choose among Quint's own engines. They are accepted so that scripts keep working.
#[derive(Args, Clone, Default)]
pub struct EngineArgs {
    #[arg(long, hide = true)]
    backend: Option<String>,
    #[arg(long, hide = true)]
    apalache_version: Option<String>,
    #[arg(long, hide = true)]
    server_endpoint: Option<String>,
    #[arg(long, hide = true)]
    apalache_config: Option<PathBuf>,
    #[arg(long, hide = true)]
    tlc_config: Option<PathBuf>,
    #[arg(long, hide = true)]
    random_transitions: bool,
}

#[derive(Args, Clone)]
pub struct VerifyArgs {
    #[command(flatten)]
    pub check: CheckArgs,
    #[command(flatten)]
    pub engine: EngineArgs,
}

#[derive(Args, Clone, Default)]
pub struct SampleArgs {
    /// The most runs to try [default: 10000, or 1 with --seed]
    #[arg(long, value_name = "N")]
    pub max_samples: Option<u64>,
    /// Threads [default: every core]
    #[arg(long, visible_alias = "n-threads", value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub workers: Option<u16>,
    /// Stop, incomplete, after this long: seconds, or a time such as 5m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// Run again whenever a file of the model is saved
    #[arg(long)]
    pub watch: bool,
    #[command(flatten)]
    pub engine: EngineArgs,
}

#[derive(Args, Clone, Default)]
pub struct RunArgs {
    #[command(flatten)]
    pub model: ModelArgs,
    /// Predicates to count the runs of in which they hold
    #[arg(long, value_name = "EXPR", num_args = 1..)]
    pub witnesses: Vec<String>,
    /// Stop at the first run with a state like this, and fail if there is none; may be repeated
    #[arg(long, value_name = "EXPR")]
    pub observation: Vec<String>,
    /// The most steps in a run
    #[arg(long, value_name = "N", default_value_t = 20)]
    pub max_steps: u64,
    /// How many traces to keep
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub n_traces: u32,
    #[command(flatten)]
    pub coverage: CoverageArgs,
    #[command(flatten)]
    pub samples: SampleArgs,
    #[command(flatten)]
    pub traces: TraceArgs,
}

#[derive(Args)]
pub struct TestArgs {
    /// A .qnt file
    pub spec: PathBuf,
    /// Run the definitions whose names match this regular expression [default: those that end in Test]
    #[arg(long = "match", value_name = "REGEX")]
    pub pattern: Option<regex_lite::Regex>,
    /// Quint's earlier name for `--out-itf`
    #[arg(long, hide = true, conflicts_with = "out_itf")]
    pub output: Option<String>,
    #[command(flatten)]
    pub samples: SampleArgs,
    #[command(flatten)]
    pub scope: ScopeArgs,
    #[command(flatten)]
    pub traces: TraceArgs,
}

#[derive(Args)]
pub struct FileArgs {
    /// A .qnt or .tla file
    pub spec: PathBuf,
    /// A folder to search for TLA+ modules
    #[arg(long, short = 'I', value_name = "DIR")]
    pub library: Vec<PathBuf>,
    /// Write the JSON result to a file, with Quint's `stage`, `errors` and `warnings`
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LanguageArg {
    Quint,
    Tla,
}

impl From<LanguageArg> for Language {
    fn from(language: LanguageArg) -> Self {
        match language {
            LanguageArg::Quint => Self::Quint,
            LanguageArg::Tla => Self::Tla,
        }
    }
}

#[derive(Args)]
pub struct EvalArgs {
    #[arg(allow_hyphen_values = true)]
    pub expr: String,
    /// Evaluate in the scope of this spec
    #[arg(long, value_name = "FILE")]
    pub spec: Option<PathBuf>,
    /// Without a spec [default: the one in which the expression is valid, TLA+ first]
    #[arg(long, conflicts_with = "spec")]
    pub language: Option<LanguageArg>,
    #[command(flatten)]
    pub scope: ScopeArgs,
}

#[derive(Args)]
pub struct ReplArgs {
    /// A .qnt or .tla file, then inputs to take before standard input
    #[arg(value_name = "SPEC | INPUT")]
    pub words: Vec<String>,
    /// A file, and after :: its main module, as in `quint -r`
    #[arg(long, short, value_name = "FILE[::MODULE]")]
    pub require: Option<String>,
    /// Show no greeting and no prompts
    #[arg(long, short)]
    pub quiet: bool,
    /// 0 is `--quiet`
    #[arg(long, value_name = "LEVEL", default_value_t = 2)]
    pub verbosity: u8,
    /// Without a spec [default: quint]
    #[arg(long, conflicts_with = "require")]
    pub language: Option<LanguageArg>,
    #[command(flatten)]
    pub scope: ScopeArgs,
    #[command(flatten)]
    pub engine: EngineArgs,
}

#[derive(Args, Default)]
pub struct ReplayArgs {
    /// The trace, in ITF
    #[arg(long, value_name = "FILE", required_unless_present = "log")]
    pub trace: Option<PathBuf>,
    /// A log with one JSON object a line, or - for standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["trace", "out_itf"])]
    pub log: Option<PathBuf>,
    /// What the log's fields mean, and which actions it leaves out, in TOML [default: `action`, `args` and `state`]
    #[arg(long, value_name = "FILE", conflicts_with = "trace")]
    pub mapping: Option<PathBuf>,
    /// Stop, incomplete, if the log leaves more states than this possible at once [default: 100000]
    #[arg(long, value_name = "N", conflicts_with = "trace")]
    pub max_states: Option<u64>,
    /// Stop, incomplete, after this long: seconds, or a time such as 5m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
    #[command(flatten)]
    pub model: ModelArgs,
    #[command(flatten)]
    pub traces: TraceArgs,
}

#[derive(Args)]
pub struct LspArgs {
    /// A folder to search for TLA+ modules
    #[arg(long, short = 'I', value_name = "DIR")]
    pub library: Vec<PathBuf>,
    /// Some editors pass this; it is the only transport
    #[arg(long, hide = true)]
    stdio: bool,
}

fn constant(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=EXPR, such as N=3")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

/// Quint's seeds may be wider than ours, and are then cut to their low bits.
pub fn seed(text: &str) -> Result<u64, String> {
    let number = match text.strip_prefix("0x") {
        Some(digits) => num_bigint::BigUint::parse_bytes(digits.as_bytes(), 16),
        None => text.parse().ok(),
    };
    Ok(number.ok_or("expected a whole number")?.iter_u64_digits().next().unwrap_or(0))
}

pub fn duration(text: &str) -> Result<Duration, String> {
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).map_err(|error| error.to_string()),
        Err(_) => humantime::parse_duration(text).map_err(|error| error.to_string()),
    }
}
