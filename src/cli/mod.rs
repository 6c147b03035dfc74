//! The command line: arguments, files and exit codes.
//!
//! Architecture invariant: only this directory writes to standard output or standard error.

mod arguments;
mod check;
mod dump;
mod exit;
mod expectation;
mod files;
mod input;
mod logging;
mod output;
mod replay;
mod run;
mod shell;
mod spinner;
mod streams;
mod suite;
mod suite_check;

use clap::{CommandFactory, Parser};

use crate::base::{budget, limits, memory};
use arguments::{Cli, Command, Format, OutputArgs};
use exit::{CommandResult, reject};

/// Runs the command line, and returns the exit code.
pub fn main() -> u8 {
    memory::configure_allocators();
    install_interrupt_handler();
    logging::initialize();
    // The parser and the evaluator recurse, so they need a larger stack than the main thread's.
    let worker = std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn(|| match Cli::try_parse() {
        Ok(cli) => run_command(&cli.command),
        Err(error) => print_usage(&error),
    });
    match worker {
        Ok(worker) => worker.join().unwrap_or(exit::INTERNAL_ERROR),
        Err(error) => {
            streams::print_error(&format!("unknown: cannot start a thread: {error}\n"));
            exit::INCONCLUSIVE
        }
    }
}

/// The first Ctrl-C cancels the work, which then reports its partial result. A second one exits at once.
fn install_interrupt_handler() {
    let mut is_interrupted = false;
    let handle_signal = move || {
        if is_interrupted {
            std::process::exit(exit::INTERRUPTED.into());
        }
        is_interrupted = true;
        budget::interrupt();
    };
    ctrlc::set_handler(handle_signal).ok();
}

/// Prints a usage error, or the text of `--help` or `--version`, which clap also returns as errors.
fn print_usage(error: &clap::Error) -> u8 {
    if !error.use_stderr() {
        error.print().ok();
        return exit::SUCCESS;
    }
    let words: Vec<_> = std::env::args_os().collect();
    let is_json_requested =
        words.iter().any(|word| word == "--format=json") || words.windows(2).any(|pair| pair == ["--format", "json"]);
    if is_json_requested {
        let report = reject(arguments::summarize_usage_error(error));
        return output::print_report(&report, &OutputArgs::with_format(Format::Json));
    }
    error.print().ok();
    exit::REJECTED
}

fn run_command(command: &Command) -> u8 {
    let (result, output) = match command {
        Command::Check { input, output } => (check::run_check(input, output), output),
        Command::Prove { input, output, dump } => (check::run_prove(input, output, dump.as_deref()), output),
        Command::Decode { input, model, query, output } => (check::run_decode(input, output, model, query), output),
        Command::Run { input, seed, output } => (run::run_program(input, *seed, output), output),
        Command::Replay { input, trace, output } => (replay::replay_trace(input, trace, output), output),
        Command::Suite(arguments) => (suite::run_suite(arguments), &OutputArgs::with_format(arguments.format)),
        Command::Completions { shell } => (print_completions(*shell), &OutputArgs::default()),
        Command::Dump { input, query, emit, out } => {
            // Standard output is piped into a solver, so a report must not go there.
            let result = dump::run_dump(input, query, *emit, out.as_deref());
            return result.unwrap_or_else(|report| output::print_report_to_stderr(&report));
        }
    };
    result.unwrap_or_else(|report| output::print_failure(&report, output))
}

fn print_completions(shell: clap_complete::Shell) -> CommandResult {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "minimp", &mut script);
    streams::print_plain(&String::from_utf8_lossy(&script)).map_err(reject)?;
    Ok(exit::SUCCESS)
}
