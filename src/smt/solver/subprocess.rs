//! Runs a child process under the current budget. The child never outlives the call.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use crate::base::budget;
use crate::base::limits;
use crate::base::tuning::solver::EXTERNAL_FUEL_PER_MILLISECOND;

/// One millisecond, so that each poll costs `EXTERNAL_FUEL_PER_MILLISECOND`.
const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// Waiting consumes no fuel during this period, so that machine load does not affect the result of an easy query.
const GRACE_PERIOD: Duration = Duration::from_millis(200);

pub(super) struct ProcessOutput {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// Kills the child and its process group when dropped, which includes unwinding.
struct ChildGuard(Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        #[cfg(unix)]
        // SAFETY: the call takes no pointers, and the process group was created for this child.
        unsafe {
            libc::killpg(self.0.id() as libc::pid_t, libc::SIGKILL);
        }
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Runs `program` with `input` as its standard input, and waits for it to exit.
///
/// The standard streams are temporary files rather than pipes, so that neither process can block the other.
pub(super) fn run_process(program: &str, arguments: &[String], input: &str) -> io::Result<ProcessOutput> {
    let mut stdin = tempfile::tempfile()?;
    let stdout = tempfile::tempfile()?;
    let stderr = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;

    let mut command = Command::new(program);
    command.args(arguments).stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = spawn_guarded(&mut command)?;
    let status = wait_for_exit(&mut child.0, &stdout, &stderr)?;
    Ok(ProcessOutput { status, stdout: read_from_start(stdout)?, stderr: read_from_start(stderr)? })
}

/// Spawns `command` in a new process group. On Linux the child is also killed if this process is.
fn spawn_guarded(command: &mut Command) -> io::Result<ChildGuard> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(target_os = "linux")]
    // SAFETY: `prctl` is a plain system call, so it may be called between `fork` and `exec`.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    command.spawn().map(ChildGuard)
}

/// Fails if the output exceeds `limits::MAX_DATA_BYTES`, and aborts if the budget is exhausted.
fn wait_for_exit(child: &mut Child, stdout: &File, stderr: &File) -> io::Result<ExitStatus> {
    let start_time = Instant::now();
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if stdout.metadata()?.len() + stderr.metadata()?.len() > limits::MAX_DATA_BYTES {
            return Err(io::Error::other("its output exceeds the limit"));
        }
        thread::sleep(POLL_INTERVAL);
        if start_time.elapsed() > GRACE_PERIOD {
            budget::consume_fuel(EXTERNAL_FUEL_PER_MILLISECOND);
        }
        budget::check_limits();
    }
}

fn read_from_start(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
