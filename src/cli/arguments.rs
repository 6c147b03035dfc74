//! The commands and their options. clap derives the flags from the field names, and `--help` from the doc comments.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

use crate::base::limits;
use crate::driver::{Engine, Options, QueryKind};
use crate::ir::Buffer;
use crate::smt::solver::SolverCommand;

const EXAMPLES: &str = "\
Examples:
  minimp check ring.mmp                       Check with 1 to 4 processes
  minimp check ring.mmp -n 8 --buffer any     Let any send block, as MPI_Send may
  minimp check lib.mmp --function broadcast   One function, for every caller
  minimp prove ticket.mmp -n 3                Prove invariants by k-induction
  minimp dump ring.mmp -n 3 | cvc5            Use another SMT solver
  minimp suite tests --junit results.xml      Compare with the `// expect:` lines

Exit status: 0 verified, 1 violation, 2 rejected, 3 bounded, vacuous or unknown, 4 internal error (bug).";

/// A bounded model checker for MiniMP: processes that run one program and communicate over FIFO channels
#[derive(Parser)]
#[command(name = "minimp", version, after_help = EXAMPLES, args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Find a counterexample, or prove that no execution has a violation
    #[command(
        after_help = "Examples:\n  minimp check ring.mmp -n 2..8\n  minimp check ring.mmp -D ROUNDS=3 --buffer 0 \
            --html report.html"
    )]
    Check {
        #[command(flatten)]
        input: InputArgs,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Prove invariants, assertions and the absence of undefined values by k-induction
    #[command(after_help = "Example:\n  minimp prove ticket.mmp -n 2..3")]
    Prove {
        #[command(flatten)]
        input: InputArgs,
        #[command(flatten)]
        output: OutputArgs,
        /// Also write the proof obligations to this directory, as SMT-LIB
        #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
        dump: Option<PathBuf>,
    },
    /// Write the query as SMT-LIB 2.6, or the intermediate representation
    #[command(after_help = "Example:\n  minimp dump ring.mmp -n 3 --with-model | cvc5 > model.txt\n  minimp decode \
            ring.mmp model.txt -n 3")]
    Dump {
        #[command(flatten)]
        input: InputArgs,
        #[command(flatten)]
        query: QueryOptions,
        /// What to write
        #[arg(long, value_enum, default_value_t)]
        emit: DumpFormat,
        /// Write to this file instead of standard output
        #[arg(short, long = "output", value_name = "OUT")]
        out: Option<PathBuf>,
    },
    /// Turn a solver's model of a dump into a counterexample; takes the dump's options
    #[command(after_help = "Example:\n  minimp dump ring.mmp -n 3 --with-model | cvc5 | minimp decode ring.mmp - -n 3")]
    Decode {
        #[command(flatten)]
        input: InputArgs,
        /// The solver's output, or - for standard input
        model: PathBuf,
        #[command(flatten)]
        query: QueryOptions,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Check every .mmp file that has `expect` lines against them
    #[command(after_help = "Example:\n  minimp suite examples --shard 1/4 --junit results.xml")]
    Suite(SuiteArgs),
    /// Run one execution and show what it prints
    #[command(after_help = "Example:\n  minimp run ring.mmp -n 4 --seed 7")]
    Run {
        #[command(flatten)]
        input: InputArgs,
        /// Determines the inputs, the choices and the schedule
        #[arg(long, default_value_t = 0)]
        seed: u64,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Replay a counterexample that --save-trace saved; exit 1 if it still reproduces
    #[command(
        after_help = "Example:\n  minimp check ring.mmp --save-trace bug.json\n  minimp replay ring.mmp bug.json"
    )]
    Replay {
        #[command(flatten)]
        input: InputArgs,
        /// The saved trace. It holds its options; any given here replace those
        trace: PathBuf,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Print shell completions
    #[command(after_help = "Example:\n  source <(minimp completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct InputArgs {
    /// The program
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    #[command(flatten)]
    pub model: ModelArgs,
}

/// The options that an `expect` line may contain too.
#[derive(Parser, Clone)]
#[command(no_binary_name = true, args_override_self = true, about = None, long_about = None)]
pub struct ModelArgs {
    /// Process counts, as N or LO..HI [default: the program's `processes`, else 1..4]
    #[arg(short, long, value_name = "N", value_parser = parse_process_counts)]
    nprocs: Option<RangeInclusive<usize>>,
    /// Unwind each loop at most K times [default: increased until the result is complete]
    #[arg(short = 'k', long, value_name = "K")]
    bound: Option<u32>,
    /// Buffer capacity of a channel: 0 is rendezvous, and `any` is MPI's standard send [default: unbounded]
    #[arg(long, value_name = "N|any")]
    buffer: Option<Buffer>,
    /// Set a constant or a scalar input
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = parse_definition)]
    defines: Vec<(String, String)>,
    /// Check this function on its own, for any arguments that its contract allows
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Replace calls by their contracts, and check each of those functions on its own
    #[arg(long)]
    modular: bool,
    #[command(flatten)]
    engine_args: EngineArgs,
}

/// The options that a suite passes on to each check.
#[derive(Args, Clone)]
pub struct EngineArgs {
    /// The model-checking engine [default: auto]
    #[arg(long)]
    engine: Option<Engine>,
    /// Turn off the SMT engine's reductions, and leave all matching and ordering to the solver
    #[arg(long)]
    no_reduce: bool,
    /// Send SMT-LIB queries to this command, such as `cvc5` or `z3 -in` [default: linked Z3]
    #[arg(long, value_name = "COMMAND")]
    solver: Option<SolverCommand>,
    /// Timeout in seconds; 0 for none [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum DumpFormat {
    /// The SMT-LIB query
    #[default]
    Smt,
    /// The intermediate representation that the engines check. Its format may change in any release
    Ir,
}

#[derive(Args, Default)]
pub struct OutputArgs {
    /// With json, standard output is one object and nothing else
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Show every step and every value
    #[arg(short, long)]
    pub verbose: bool,
    /// Show the time of each phase, the sizes, and which reductions applied
    #[arg(long)]
    pub stats: bool,
    /// Also write the report as a self-contained HTML file
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Also write the counterexample as JSON, for `replay`
    #[arg(long, value_name = "FILE")]
    pub save_trace: Option<PathBuf>,
}

#[derive(Args)]
pub struct QueryOptions {
    /// What makes the query satisfiable
    #[arg(long, value_enum, default_value_t)]
    pub query: QueryKind,
    /// End with a request for the model, which `decode` needs
    #[arg(long)]
    pub with_model: bool,
}

#[derive(Args)]
pub struct SuiteArgs {
    /// Files, and directories to search
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Checks to run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<std::num::NonZeroUsize>,
    /// Run only the I-th of N shards of the files, counting from 1
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    pub shard: Option<Shard>,
    /// With json, standard output is one object and nothing else
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Run only the expectation at this line. A suite passes it to itself, to repeat a check in a process of its own
    #[arg(long, hide = true)]
    pub only_line: Option<usize>,
    #[command(flatten)]
    pub engine_args: EngineArgs,
}

/// The `number`-th of `count` shards, counting from 1.
#[derive(Clone, Copy)]
pub struct Shard {
    pub number: usize,
    pub count: usize,
}

impl OutputArgs {
    pub fn with_format(format: Format) -> OutputArgs {
        OutputArgs { format, ..OutputArgs::default() }
    }

    /// The files to write.
    pub fn paths(&self) -> Vec<&Path> {
        [self.html.as_deref(), self.save_trace.as_deref()].into_iter().flatten().collect()
    }
}

impl ModelArgs {
    /// Overrides `options` with the arguments that were given.
    pub fn apply_to(&self, mut options: Options) -> Options {
        options.nprocs = self.nprocs.clone().or(options.nprocs);
        options.bound = self.bound.map(|bound| bound as usize).or(options.bound);
        options.buffer = self.buffer.unwrap_or(options.buffer);
        options.defines.extend(self.defines.iter().cloned());
        options.function = self.function.clone().or(options.function);
        options.modular |= self.modular;
        self.engine_args.apply_to(options)
    }
}

impl EngineArgs {
    pub fn apply_to(&self, mut options: Options) -> Options {
        options.engine = self.engine.unwrap_or(options.engine);
        options.reduce &= !self.no_reduce;
        options.solver = self.solver.clone().or(options.solver);
        options.timeout = self.timeout.or(options.timeout).filter(|timeout| !timeout.is_zero());
        options
    }

    /// The command-line arguments that parse to `self`.
    pub fn to_arguments(&self) -> Vec<String> {
        let mut arguments = Vec::new();
        if let Some(engine) = self.engine {
            arguments.extend(["--engine".to_owned(), engine.to_string()]);
        }
        if let Some(solver) = &self.solver {
            arguments.extend(["--solver".to_owned(), solver.to_string()]);
        }
        if let Some(timeout) = self.timeout {
            arguments.extend(["--timeout".to_owned(), timeout.as_secs_f64().to_string()]);
        }
        if self.no_reduce {
            arguments.push("--no-reduce".to_owned());
        }
        arguments
    }
}

/// The first line of clap's message, without its `error: ` prefix.
pub fn summarize_usage_error(error: &clap::Error) -> String {
    let message = error.to_string();
    message.lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
}

fn parse_process_counts(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (low, high) = text.split_once("..").unwrap_or((text, text));
    match (low.trim().parse(), high.trim().parse()) {
        (Ok(low), Ok(high)) if 1 <= low && low <= high && high <= limits::MAX_PROCESS_COUNT => Ok(low..=high),
        _ => Err(format!("expected N or LO..HI, from 1 to the limit of {} processes", limits::MAX_PROCESS_COUNT)),
    }
}

fn parse_definition(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    const ERROR: &str = "expected a number of seconds";
    let seconds = text.parse().map_err(|_| ERROR)?;
    Duration::try_from_secs_f64(seconds).map_err(|_| ERROR)
}

fn parse_shard(text: &str) -> Result<Shard, &'static str> {
    const ERROR: &str = "expected I/N, with I from 1 to N";
    let (number, count) = text.split_once('/').ok_or(ERROR)?;
    match (number.parse(), count.parse()) {
        (Ok(number), Ok(count)) if 1 <= number && number <= count => Ok(Shard { number, count }),
        _ => Err(ERROR),
    }
}
